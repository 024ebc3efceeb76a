// The shapes that the modules share. docs/openapi.json describes the API's in full.

type Child = Node | string | number | null | undefined | false | Child[];
type Query = Record<string, string | number | null | undefined>;
type Tone = 'good' | 'bad' | 'stopped' | 'active' | 'waiting' | 'retrying' | 'over';

/** `#/SECTION/ID?QUERY` */
interface Route {
  section: string;
  id: string;
  query: Record<string, string>;
}

/** A page as it is now. A change to one of `kinds`, in `cluster` if given, outdates it. */
interface View {
  title: string;
  body: Child;
  kinds: string[];
  cluster?: string;
  /** It changes often with no event, as curves that are being written do. */
  isGrowing?: boolean;
}

/** GET /whoami. The name is null on a server with no tokens. */
interface Caller {
  name: string | null;
  role: 'read' | 'ingest' | 'write' | 'admin';
  team: string | null;
  token_id: string | null;
}

/** A removal names no cluster. */
interface Change {
  kind: string;
  cluster?: string;
}

interface Inference {
  reason: string;
  reported_status: string | null;
  evidence: { kind: string; id: string } | null;
}

interface Failure {
  cause: string;
  message: string | null;
  signature: string;
  rank: number | null;
  node_id: string | null;
  node_ip: string | null;
  evidence: Evidence[];
  /** These are null until the failure is diagnosed. */
  category: string | null;
  blame: string | null;
  advice: string | null;
  reported_by_rank: number | null;
  /** These are there if a Ray Data pipeline failed. */
  dataset_id?: string;
  operator?: string | null;
  operator_id?: string | null;
}

/** A field of a record, or a line of a log. */
interface Evidence {
  kind: string;
  id: string;
  field?: string;
  line?: number;
  part?: number;
  text?: string;
  world_rank?: number | null;
}

interface Transition {
  status: string;
  time: string | null;
  inferred: boolean;
}

/** A record of any kind. */
interface Row {
  id: string;
  cluster: string;
  status: string | null;
  start_time: string | null;
  end_time: string | null;
  duration_s: number | null;
  inferred: Inference | null;
  failure?: Failure | null;
  timeline?: Transition[];
  [field: string]: any;
}

interface Attempt extends Row {
  worker_count: number;
}

interface Run extends Row {
  attempts: Attempt[];
  stalls: Stretch[] | null;
  losses: Stretch[] | null;
  quiet_ranks?: QuietRank[] | null;
}

interface Operator extends Row {
  inputs: string[] | null;
  tasks: { total: number; failed: number; time_s: number };
}

interface Dataset extends Row {
  operators: Operator[];
}

interface Stretch {
  attempt_id: string | null;
  start_time: string;
  end_time: string | null;
}

interface QuietRank {
  world_rank: number;
  last_line_time: string;
}

/** An item of GET /series. */
interface Series {
  attempt_id: string | null;
  name: string;
  count: number;
  points: { step: number; time: string; value: number | string }[];
}

/** `x` is its place on the axis. */
interface Point {
  x: number;
  step: number;
  time: number;
  value: number;
}

/** One metric of one attempt. */
interface Curve {
  name: string;
  attempt: string | null;
  label: string;
  color: number;
  isThinned: boolean;
  points: Point[];
}

/** In steps or milliseconds. `range` is in sight: the `zoom`, or else the `whole`. */
interface Axis {
  isByStep: boolean;
  whole: [number, number];
  zoom: [number, number] | null;
  range: [number, number];
  ticks: (range: [number, number]) => { x: number; label: string }[];
  describe: (x: number) => string;
}

/** What is drawn over a lane, and behind curves. */
interface Mark {
  kind: 'checkpoint' | 'lost' | 'stalled';
  attempt: string | null;
  range: [number, number];
  title: string;
  note?: string;
  step?: number | null;
}

/** GET /jobs/{id}/activity */
interface Activity {
  since: string;
  until: string;
  bucket_s: number;
  buckets: number;
  total: number;
  failed: number;
  nodes: NodeActivity[];
}

/** Each array has an item for each bucket. */
interface NodeActivity {
  node_id: string | null;
  node_ip: string | null;
  hostname: string | null;
  is_rest: boolean;
  total: number;
  failed: number;
  tasks: number[];
  running: number[];
  failures: number[];
}

interface Listing {
  items: Row[];
  next: string | null;
  total?: number;
}

interface Counts {
  total: number;
  by_status: Record<string, number>;
}

interface Summary extends Counts {
  group_by: string;
  groups: (Counts & { key: string | null })[];
}

interface UsageTotals extends Counts {
  cost: number | null;
  wasted_cost: number | null;
  restarts: number;
  goodput: number | null;
  gpu_hours: number;
  failed_gpu_hours: number;
  cpu_hours: number;
  failed_cpu_hours: number;
}

interface Usage extends UsageTotals {
  prices: Record<string, number>;
  groups: (UsageTotals & { key: string | null })[];
}

/** An item of GET /failures. */
interface FailureItem extends Row {
  kind: string;
  run_id: string | null;
  name: string | null;
  time: string;
  host: string | null;
  gpu_hours: number | null;
  lost_gpu_hours: number | null;
  failure: Failure;
}

interface FailureTotals {
  failures: number;
  wasted_gpu_hours: number;
}

interface FailureGroup extends FailureTotals {
  key: string | null;
  attempts_hosted?: number;
  latest: Failure;
  latest_item: FailureItem;
}

interface Failures extends FailureTotals {
  groups: FailureGroup[];
}

/** An item of GET /lines. */
interface Line {
  log_id: string;
  cluster: string;
  line: number;
  part: number;
  place: string;
  time: string;
  level: string | null;
  text: string;
  run_id: string | null;
  attempt_id: string | null;
  world_rank: number | null;
  match?: boolean;
  ranks?: number[];
}

/** What a log viewer shows. */
interface LogPlan {
  /** The parameters of GET /lines that choose logs, and those that choose among their lines. */
  selection: Query;
  filters: Query;
  /** Their ids, in order, if lines are to say which is theirs. */
  attempts: string[];
  showsRanks: boolean;
  picksRanks?: boolean;
  isOneFile?: boolean;
  spansRuns?: boolean;
  /** The lines of one log, or else times in ms. */
  span?: { log?: string; from: number; to: number } | null;
  whyEmpty?: string;
}

interface Column {
  label: Child;
  /** The fields that `cell` reads. The column sorts by the first, unless `sortsBy` is another or ''. */
  fields: string[];
  sortsBy?: string;
  cell: (row: Row) => Child;
  /** Classes: `number` aligns right, `minor` goes on a narrow screen, `fill` takes the spare width. */
  style?: string;
}

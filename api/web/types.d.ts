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
}

interface Change {
  kind: string;
  cluster: string;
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
  evidence: { kind: string; id: string; field: string }[];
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
  workers: Row[];
}

interface Run extends Row {
  attempts: Attempt[];
}

interface Listing {
  items: Row[];
  next: string | null;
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
  restarts: number;
  goodput: number | null;
  gpu_hours: number;
  failed_gpu_hours: number;
  cpu_hours: number;
  failed_cpu_hours: number;
}

interface Usage extends UsageTotals {
  groups: (UsageTotals & { key: string | null })[];
}

interface FailureGroup {
  key: string | null;
  failures: number;
  gpu_hours: number;
  attempts_hosted?: number;
  by_cause: Record<string, number>;
  latest: Failure;
  latest_time: string | null;
  run_count: number;
  runs: { id: string; cluster: string; name: string | null; time: string | null }[];
}

interface Failures {
  failures: number;
  gpu_hours: number;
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
  label: string;
  /** The fields that `cell` reads. The column sorts by the first. */
  fields: string[];
  cell: (row: Row) => Child;
  /** Classes: `number` aligns right, `minor` goes on a narrow screen, `fill` takes the spare width. */
  style?: string;
}

// Failures and inferred ends, in plain words.
import { words } from '../core/format.js';

/** @typedef {{label: string, happened: (who: string, node: string) => string}} Explanation */

/** @type {Record<string, Explanation>} */
const CAUSES = {
  user_error: { label: 'User error', happened: (who) => `${who} raised an error` },
  out_of_memory: { label: 'Out of memory', happened: (who) => `${who} ran out of memory` },
  worker_crashed: { label: 'Worker crashed', happened: (who) => `${who} crashed` },
  worker_hung: { label: 'Worker hung', happened: () => 'Its workers stopped making progress' },
  node_died: { label: 'Node died', happened: (_, node) => `${node} died` },
  node_preempted: { label: 'Node preempted', happened: (_, node) => `${node} was preempted` },
  driver_died: { label: 'Driver died', happened: () => 'Its driver or controller died' },
  interrupted: { label: 'Interrupted', happened: () => 'It was interrupted' },
  unschedulable: { label: 'Unschedulable', happened: () => 'Ray could not place it in time' },
  unknown: {
    label: 'Unknown cause',
    happened: (who) => `${who} failed`,
  },
};

/** @type {Record<string, Explanation>} */
const CATEGORIES = {
  cuda_oom: { label: 'GPU out of memory', happened: (who) => `${who} ran out of GPU memory` },
  host_oom: { label: 'Host out of memory', happened: (who) => `${who} ran out of host memory` },
  object_store_full: { label: 'Object store full', happened: () => 'Ray’s object store was full' },
  disk_full: { label: 'Disk full', happened: (who) => `${who} ran out of disk space` },
  shm_too_small: {
    label: 'Shared memory full',
    happened: (who) => `${who} ran out of shared memory`,
  },
  collective_timeout: {
    label: 'Collective timeout',
    happened: (who) => `${who} did not reach a collective in time`,
  },
  network_error: { label: 'Network error', happened: (who) => `${who} had a network error` },
  gpu_hardware: { label: 'GPU fault', happened: (who) => `${who} had a faulty GPU` },
  device_assert: {
    label: 'Device assert',
    happened: (who) => `${who} hit an error in a GPU kernel`,
  },
  version_mismatch: {
    label: 'Version mismatch',
    happened: (who) => `${who} has software versions that do not match`,
  },
  nan_divergence: {
    label: 'Diverged',
    happened: (who) => `${who} computed values that are not finite`,
  },
  storage_error: { label: 'Storage error', happened: (who) => `${who} could not use its storage` },
  missing_module: {
    label: 'Missing module',
    happened: (who) => `${who} could not import a module`,
  },
  rendezvous: {
    label: 'Rendezvous failed',
    happened: (who) => `${who} could not form its process group`,
  },
  unschedulable: CAUSES.unschedulable,
  node_lost: { label: 'Node lost', happened: (_, node) => `${node} was lost` },
  segfault: { label: 'Segfault', happened: (who) => `${who} crashed in native code` },
  user_exception: { label: 'Exception', happened: (who) => `${who} raised an exception` },
  interrupted: CAUSES.interrupted,
  driver_lost: { ...CAUSES.driver_died, label: 'Driver lost' },
  unknown: CAUSES.unknown,
};

/** @type {Record<string, string>} */
const BLAMES = { user: 'User', infrastructure: 'Infrastructure', unknown: 'Blame unknown' };

const UNDIAGNOSED = 'Not yet diagnosed';

export const CATEGORY_NAMES = Object.keys(CATEGORIES);
export const BLAME_NAMES = Object.keys(BLAMES);

/** @param {string} cause */
export function causeLabel(cause) {
  return CAUSES[cause]?.label ?? words(cause);
}

/** @param {string | null} category */
export function categoryLabel(category) {
  return category ? (CATEGORIES[category]?.label ?? words(category)) : UNDIAGNOSED;
}

/** @param {string | null} blame */
export function blameLabel(blame) {
  return blame ? (BLAMES[blame] ?? words(blame)) : UNDIAGNOSED;
}

/**
 * Until a failure is diagnosed, its cause stands in for its category.
 * @param {Failure} failure
 */
export function failureLabel({ category, cause }) {
  return category ? categoryLabel(category) : causeLabel(cause);
}

/** @param {Failure} failure */
export function failureSentence({ category, cause, message, rank, node_ip: ip, operator }) {
  const program = operator ? `The operator ${operator}` : 'The program';
  const worker = rank === null ? program : `Rank ${rank}${ip ? ` on ${ip}` : ''}`;
  const node = `${ip ? `Node ${ip}` : 'A node'}${rank === null ? '' : `, which held rank ${rank},`}`;
  if (category === 'unknown') {
    const seen = ['worker_crashed', 'worker_hung'].includes(cause) ? cause : 'unknown';
    return `${CAUSES[seen].happened(worker, node)}, and the evidence does not say why.`;
  }
  if (category === 'collective_timeout' && rank === null) return 'A collective timed out.';
  if (!category && cause === 'unknown' && rank === null && message) return message;
  // For a lost node, the cause also tells whether it was preempted.
  const isByCause = !category || (category === 'node_lost' && cause.startsWith('node_'));
  const explanation = (isByCause ? CAUSES[cause] : CATEGORIES[category]) ?? CAUSES.unknown;
  return `${explanation.happened(worker, node)}.`;
}

/** @type {Record<string, string>} */
const REASONS = {
  controller_died: 'its controller actor died',
  lease_expired: 'its lease passed with no heartbeat',
  run_ended: 'its run ended',
  attempt_ended: 'its attempt ended',
  actor_died: 'its actor died',
  node_died: 'its node died',
  job_ended: 'its job ended',
  declared_ended: 'it was declared ended, or a new session took its address',
  head_node_died: 'its head node died',
  collector_stopped: 'its collector was stopped, and did not come back',
  no_answer: 'it stopped answering',
  dataset_ended: 'its dataset ended',
  experiment_silent: 'nothing more was heard of its experiment',
  cluster_ended: 'its cluster ended',
  cluster_lost: 'its cluster stopped answering',
};

/** @param {Inference} inference */
export function inferenceSentence({ reason, reported_status: reported }) {
  const last = reported ? ` The last report said ${words(reported).toLowerCase()}.` : '';
  return `No end was reported. runledger inferred it because ${REASONS[reason] ?? reason}.${last}`;
}

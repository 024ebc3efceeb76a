// Failure causes and inferred ends, in plain words.
import { words } from '../core/format.js';

/** @type {Record<string, {label: string, happened: (who: string, node: string) => string}>} */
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

export const CAUSE_NAMES = Object.keys(CAUSES);

/** @param {string} cause */
export function causeLabel(cause) {
  return CAUSES[cause]?.label ?? words(cause);
}

/** @param {Failure} failure */
export function failureSentence({ cause, message, rank, node_ip: ip }) {
  if (cause === 'unknown' && rank === null && message) return message;
  const worker = rank === null ? 'The program' : `Rank ${rank}${ip ? ` on ${ip}` : ''}`;
  const node = `${ip ? `Node ${ip}` : 'A node'}${rank === null ? '' : `, which held rank ${rank},`}`;
  return `${(CAUSES[cause] ?? CAUSES.unknown).happened(worker, node)}.`;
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
  cluster_ended: 'its cluster ended',
  cluster_lost: 'its cluster stopped answering',
};

/** @param {Inference} inference */
export function inferenceSentence({ reason, reported_status: reported }) {
  const last = reported ? ` The last report said ${words(reported).toLowerCase()}.` : '';
  return `No end was reported. runledger inferred it because ${REASONS[reason] ?? reason}.${last}`;
}

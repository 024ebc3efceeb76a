// Made-up histories in the shapes that Ray writes, for what the recordings lack.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const MARKUP = '<img src=x><b>&amp;"\'</b>';
export const JOB = { id: '01000000', cluster: 'seeded' };

const START_S = Date.parse('2026-01-05T03:00Z') / 1000;
const [QUEUED, RUNNING, FINISHED, FAILED] = [1, 8, 11, 12];

const base64 = (hex) => Buffer.from(hex, 'hex').toString('base64');
const hexId = (number, digits) => number.toString(16).padStart(digits, '0');

function event(type, data) {
  return { source_type: type, timestamp: START_S + 600, event_data: data };
}

/** Stores the events in a job that lasted ten minutes. */
export async function seedJob(server, events) {
  const times = { start_time: 1000 * START_S, end_time: 1000 * (START_S + 600) };
  const job = event('EXPORT_DRIVER_JOB', { job_id: base64(JOB.id), is_dead: true, ...times });
  const reply = await server.call('POST', `events?cluster=${JOB.cluster}`, [job, ...events]);
  assert.equal(reply.accepted, events.length + 1, reply.errors[0]?.message);
}

/** `start` and `end` are seconds into the job. With an `error`, it failed. */
export function taskEvent(number, { node, start, end, error, operator, actor }) {
  const id = base64(hexId(number, 40) + JOB.id);
  const time = (seconds) => `${Math.round(1000 * (START_S + seconds))}000000`;
  return event('EXPORT_TASK', {
    task_id: id,
    job_id: base64(JOB.id),
    task_info: {
      task_id: id,
      func_or_class_name: `task_${number}`,
      labels: operator && { __data_operator_id: operator },
      type: actor ? 'ACTOR_TASK' : 'NORMAL_TASK',
      actor_id: actor && base64(hexId(actor, 32)),
    },
    state_updates: {
      node_id: base64(hexId(node + 1, 2).repeat(28)),
      state_ts_ns: {
        [QUEUED]: time(start),
        [RUNNING]: time(start),
        [error ? FAILED : FINISHED]: time(end),
      },
      error_info: error && { error_message: error, error_type: 'TASK_EXECUTION_EXCEPTION' },
    },
  });
}

/** It is in a placement group and on a node, of which there are no records. */
export function actorEvent(number) {
  return event('EXPORT_ACTOR', {
    actor_id: base64(hexId(number, 32)),
    job_id: base64(JOB.id),
    class_name: 'Mapper',
    state: 'DEAD',
    node_id: base64('ee'.repeat(28)),
    placement_group_id: base64('ee'.repeat(18)),
  });
}

/** Each stage is a name, and the positions of its inputs. An operator's id is `ID.POSITION`. */
export function datasetEvent(id, start, stages, failedStage) {
  const times = { execution_start_time: START_S + start, execution_end_time: START_S + start + 9 };
  const tag = (position) => `${stages[position][0]}_${position}`;
  const operators = stages.map(([name, ...inputs], position) => ({
    name,
    id: tag(position),
    uuid: `${id}.${position}`,
    input_dependencies: inputs.map(tag),
    state: position === failedStage ? 'FAILED' : 'FINISHED',
    ...times,
  }));
  return event('EXPORT_DATASET_METADATA', {
    dataset_id: id,
    job_id: JOB.id,
    state: failedStage === undefined ? 'FINISHED' : 'FAILED',
    start_time: START_S + start,
    ...times,
    topology: { operators },
  });
}

/** What a poll adds to a finished operator, as an export of ours has it. */
export function figuresEvent(id, figures) {
  return event('RUNLEDGER_OPERATOR', { id, status: 'FINISHED', ...figures });
}

export function schemaEvent(operator, columns) {
  return event('EXPORT_DATASET_OPERATOR_SCHEMA', {
    operator_uuid: operator,
    schema_fields: columns,
  });
}

/** Imports a results folder. Each trial is an id, a config and a last result. */
export function seedSweep(server, name, trials) {
  const folder = join(process.env.DEMO_FOLDER, randomUUID(), name);
  const saved = trials.map(({ id, config, result, status = 'TERMINATED' }) =>
    [
      { trial_id: id, trainable_name: 'train', config, status },
      { start_time: START_S, last_result: result, last_result_time: START_S + 60 },
    ].map((part) => JSON.stringify(part)),
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'experiment_state-2026-01-05_03-00-00.json'),
    JSON.stringify({ trial_data: saved }),
  );
  importFolder(server, folder);
}

export function importFolder(server, folder) {
  const command = ['import', '--server', server.url, '--cluster', JOB.cluster, folder];
  execFileSync(process.env.RUNLEDGER_BINARY, command, { stdio: 'pipe' });
}

// A small history with all that makes counts and links go wrong.
import { actorEvent, datasetEvent, seedJob, seedSweep, taskEvent } from './seeds.js';

export const MONDAY = 'session_2026-01-05_03-00-00_111111_7';
export const TUESDAY = 'session_2026-01-06_03-00-00_222222_7';
export const GPU_FAULT = 'RuntimeError: CUDA error: uncorrectable ECC error encountered';

const HOUR_MS = 3_600_000;
const TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n';

/** From so many hours ago, to so many. */
function between(start, end) {
  const ago = (hours) => new Date(Date.now() - hours * HOUR_MS).toISOString();
  return { start_time: ago(start), end_time: end && ago(end) };
}

/** Its rank 0 is on 10.0.0.1, and is the one that fails. The records of its ids do not exist. */
function attempt(id, start, end, error) {
  const workers = ['10.0.0.1', '10.0.0.12'].map((node_ip, world_rank) => ({
    world_rank,
    node_ip,
    node_id: `${world_rank}`.repeat(56),
    actor_id: 'ab'.repeat(16),
    resources: { GPU: 1 },
  }));
  const outcome = error
    ? { status: 'ERRORED', status_detail: `[Rank 0 Error Snippet]:\n${TRACEBACK}${error}` }
    : { status: end ? 'FINISHED' : 'RUNNING' };
  return { id, ...between(start, end), ...outcome, workers };
}

/** Runs of the write API, in two clusters of one name. */
export async function seedRuns(server) {
  const post = (path, body) => server.call('POST', path, body);
  const register = (cluster, run) => post(`runs?cluster=${cluster}&cluster_name=prod`, run);
  const absent = { job_id: '0f000000', controller_actor_id: 'cd'.repeat(16) };

  // It began before every period but the longest, and goes on after failing in each.
  await register(MONDAY, { id: 'long', name: 'long', ...absent, ...between(1000) });
  await post('runs/long/attempts', attempt('early', 1000, 900, 'ValueError: bad batch'));
  await post('runs/long/attempts', attempt('faulty', 30, 3, GPU_FAULT));
  await post('runs/long/attempts', attempt('again', 3, 0.1, GPU_FAULT));
  await post('runs/long/attempts', attempt('last', 0.1));
  await post('runs/long/lines?world_rank=0&attempt_id=again', `${TRACEBACK}${GPU_FAULT}\n`);
  await post('runs/long/checkpoints', { path: '/saved', step: 1 });

  const failed = { status: 'ERRORED', status_detail: 'ValueError: bad batch', ...between(5, 4) };
  await register(TUESDAY, { id: '.', name: 'no-attempts', labels: { project: 'a,b' }, ...failed });
  await register(TUESDAY, { id: 'fine', name: 'long', status: 'FINISHED', ...between(9, 8) });
}

/** Those runs, a job with a pool of actors, one that never started, and a sweep. */
export async function seedTangle(server) {
  await seedRuns(server);
  const life = { node: 0, start: 1, end: 2 };
  const event = (source_type, event_data) => ({
    source_type,
    timestamp: Math.floor(Date.now() / 1000),
    event_data,
  });
  const ended = Date.now() - HOUR_MS;
  await seedJob(server, [
    datasetEvent('pool_1_0', 0, [['Pool']], 0),
    actorEvent(1),
    taskEvent(1, { ...life, operator: 'pool_1_0.0', actor: 1 }),
    taskEvent(2, { ...life, actor: 1, error: 'KeyError: 7' }),
    taskEvent(3, { ...life, node: 1, actor: 2 }),
    event('EXPORT_TRAIN_RUN', { id: 'statusless', name: 'statusless' }),
    event('EXPORT_SUBMISSION_JOB', {
      submission_job_id: 'never-started',
      status: 'FAILED',
      message: 'ModuleNotFoundError: No module named torch',
      start_time: ended - 1000,
      end_time: ended,
    }),
    event('EXPORT_NEW_THING', {}),
  ]);
  seedSweep(server, 'sweep', [
    { id: 't1', config: { lr: 1 }, result: { loss: 1 } },
    { id: 't2', config: { lr: 2 }, result: { loss: 2 }, status: 'ERROR' },
  ]);
}

// Resource-hours: of GPUs, or of CPUs where there were only those.

/** @param {Row | UsageTotals} totals */
export function hoursUnit({ gpu_hours, cpu_hours }) {
  const resource = gpu_hours || !cpu_hours ? 'gpu' : 'cpu';
  return {
    label: `${resource.toUpperCase()}-hours`,
    all: /** @type {const} */ (`${resource}_hours`),
    failed: /** @type {const} */ (`failed_${resource}_hours`),
  };
}

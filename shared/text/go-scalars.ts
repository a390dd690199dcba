/** A number or a boolean as sigs.k8s.io/yaml puts it into a string field. Anything else stays as it is. */
export function scalarAsText(value: unknown): unknown {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return String(value);
  // A larger whole number has lost digits by now, and a wrong name is worse than a refusal.
  if (typeof value !== 'number' || !Number.isFinite(value) || Number.isInteger(value)) return value;
  return float32Text(Math.fround(value));
}

/** Go's `strconv.FormatFloat(value, 'g', -1, 32)`. */
function float32Text(value: number): string {
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  const shortest = Number(value.toPrecision(digits));
  const exponent = Number(shortest.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.toExponential().replace(/(?<=e[+-])\d$/, '0$&') : String(shortest);
}

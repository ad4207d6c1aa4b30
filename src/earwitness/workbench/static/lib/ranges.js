// Lists of [start, end] in seconds, sorted and apart.

const SHORTEST_S = 0.002;

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const total = (ranges) => ranges.reduce((sum, [start, end]) => sum + end - start, 0);
export const overlaps = (ranges, [start, end]) => ranges.some(([low, high]) => low < end && high > start);

export function without(ranges, [start, end]) {
  const parts = ranges.flatMap(([low, high]) => [
    [low, Math.min(high, start)],
    [Math.max(low, end), high],
  ]);
  return parts.filter(([low, high]) => high - low >= SHORTEST_S);
}

export function joined(ranges, [start, end]) {
  const touching = ranges.filter(([low, high]) => low <= end && high >= start);
  const whole = [Math.min(start, touching[0]?.[0] ?? start), Math.max(end, touching.at(-1)?.[1] ?? end)];
  return [...ranges.filter(([, high]) => high < start), whole, ...ranges.filter(([low]) => low > end)];
}

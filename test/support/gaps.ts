/** The longest wait between two neighbouring times, which are in milliseconds. */
export function longestGap(times) {
  const gaps = times.slice(1).map((at, index) => at - times[index]);
  const index = gaps.indexOf(Math.max(...gaps));
  return { seconds: gaps[index] / 1000, began: new Date(times[index]), ended: new Date(times[index + 1]) };
}

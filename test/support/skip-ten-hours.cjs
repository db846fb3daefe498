// Loaded into tf with --require. On SIGUSR2, each timer that was set for just under ten hours runs at once.
const HOUR = 3_600_000;
const setTimer = globalThis.setTimeout;

globalThis.setTimeout = (callback, delay, ...rest) => {
  if (delay > 9 * HOUR && delay <= 10 * HOUR) process.once('SIGUSR2', () => callback(...rest));
  return setTimer(callback, delay, ...rest);
};

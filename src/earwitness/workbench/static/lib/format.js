// Numbers and times as text.

/** Write seconds as 1:05.2 or 2:01:05.2, as the reports do. */
export function clock(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded - 60 * minutes).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60
    ? `${minutes}:${rest}`
    : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** Read 65.5, 65,5 or 1:05.5. Anything else is NaN. */
export function readClock(text) {
  const typed = text.trim().replace(",", ".");
  return /^(\d+:){0,2}\d+(\.\d*)?$/.test(typed)
    ? typed.split(":").reduce((sum, part) => 60 * sum + Number(part), 0)
    : NaN;
}

export const span = (start, end) => (start === end ? clock(start) : `${clock(start)}–${clock(end)}`);
export const duration = (seconds) => (seconds < 120 ? `${seconds.toFixed(1)} s` : clock(seconds, 0));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const kilohertz = (hertz) => `${Number((hertz / 1000).toFixed(2))} kHz`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const capital = (text) => text.replace(/^[a-z](?=[a-z]*\b)/, (letter) => letter.toUpperCase()); // not pcm_s16le

/** End a message with a full stop. It keeps its first letter, which may be that of a file's name. */
export const sentence = (text) => (!text || /[.?]$/.test(text) ? text : `${text}.`);

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(power > 1 ? 1 : 0))} ${["B", "kB", "MB", "GB"][power]}`;
}

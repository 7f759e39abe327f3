// Values as people read them.

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const elapsed = (seconds) =>
  seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const SUBTITLES = {
  file: "Subtitles",
  embedded: "Embedded subtitles",
  transcript: "Transcript",
  none: "No subtitles",
};

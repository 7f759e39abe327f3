// Sorts the files that a user gave into videos and their subtitles, by name.

const SUBTITLES = /\.(srt|vtt|ass|ssa|ttml|dfxp|sbv)$/i;
// These are subtitles only when chosen by hand: in a folder they are mostly a camera's metadata.
const MAYBE_SUBTITLES = /\.(json|xml)$/i;
const PARTIAL = /\.(forced|foreign|signs)\./i;
// Browsers know no type for many of these.
const VIDEOS = /\.(3g[2p]|asf|avi|divx|dv|flv|m2ts?|m4v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|qt|ts|vob|webm|wmv)$/i;

const folders = new WeakMap();

/** Whether to take a file that was found in a folder. If so, it pairs only with files of that folder. */
export function takeFromFolder(file, folder) {
  folders.set(file, folder);
  const isWanted = file.type.startsWith("video/") || VIDEOS.test(file.name) || SUBTITLES.test(file.name);
  return isWanted && !file.name.startsWith(".");
}

/** `pairs` are the fields of POST /videos. `strays` are the subtitle files that fit no video. */
export function pair(files) {
  const isSubtitles = ({ name }) => SUBTITLES.test(name) || MAYBE_SUBTITLES.test(name);
  const pairs = files.filter((file) => !isSubtitles(file)).map((file) => ({ file }));
  // Full tracks first, and of those the shortest name, so that a.srt wins over a.de.srt.
  const rank = ({ name }) => name.length + (PARTIAL.test(name) ? 1000 : 0);
  const tracks = files.filter(isSubtitles).sort((a, b) => rank(a) - rank(b));
  if (pairs.length === 1 && tracks.length === 1 && !folders.has(tracks[0]))
    return { pairs: [{ ...pairs[0], subtitles: tracks[0] }], strays: [] };

  const byStem = Map.groupBy(pairs, ({ file }) => withoutExtension(pathOf(file)));
  const strays = [];
  for (const track of tracks) {
    // a.de.srt belongs to a.de.mp4 if there is one, and otherwise to a.mp4.
    let stem = withoutExtension(pathOf(track));
    while (!byStem.has(stem) && stem !== withoutExtension(stem)) stem = withoutExtension(stem);
    if (!byStem.has(stem)) strays.push(track);
    for (const one of byStem.get(stem) ?? []) one.subtitles ??= track;
  }
  return { pairs, strays };
}

const pathOf = (file) => `${folders.get(file) ?? ""}/${file.name}`.normalize().toLowerCase();
const withoutExtension = (path) => path.replace(/\.[^./]*$/, "");

// Plays some times of a recording. The samples come from the server's decoder, so every format plays, on its clock.
import { call, refused } from "../lib/api.js";
import { change, ui } from "../lib/store.js";

const [FIRST_PIECE_S, PIECE_S, AHEAD_S, LEAD_S] = [1, 4, 6, 0.02];
const [GAP_S, FADE_S] = [0.3, 0.005]; // so that a cut is heard as one, and does not click

/** `playing` has the `id` of what was asked for, and is `waiting` until its first samples are there. */
export const player = { playing: null, gainDb: 0 };
const outputs = new Map();

export const isPlaying = (id) => player.playing?.id === id;

/** Play `parts`, each a `source` with its `ranges`. A refusal is shown at `place`. */
export async function play(id, parts, { enhanced = false, place = "player", onStop } = {}) {
  stop();
  const playing = { id, enhanced, onStop, parts, waiting: true, pieces: [], next: 0 };
  change(player, { playing });
  ui.refusals[place] = null;
  try {
    for (const { source, ranges } of parts) {
      for (const range of ranges) if (player.playing === playing) await playRange(playing, source, range);
    }
    await until(playing, 0);
  } catch (error) {
    ui.refusals[place] = refused(error);
  }
  if (player.playing === playing) stop({ ended: true });
}

export const toggle = (id, ...rest) => (isPlaying(id) ? stop() : play(id, ...rest));

export function stop({ ended = false } = {}) {
  const [{ playing }, at] = [player, position()];
  if (!playing) return;
  for (const { node } of playing.pieces) node.stop();
  change(player, { playing: null });
  if (at && !ended) playing.onStop?.(at.time);
}

/** Return the source and the second of it that is being heard. */
export function position() {
  const { pieces, output } = player.playing ?? {};
  if (!pieces?.length) return null;
  const now = output.context.currentTime;
  const { at, start, node, source } = pieces.findLast((piece) => piece.at <= now) ?? pieces[0];
  return { source, time: start + Math.min(Math.max(now - at, 0), node.buffer.duration) };
}

export function setGain(gainDb) {
  change(player, { gainDb });
  for (const output of outputs.values()) output.gain.value = 10 ** (gainDb / 20);
}

async function playRange(playing, source, [first, end]) {
  for (let start = first; end - start > 0.001;) {
    const end_s = Math.min(end, start + (playing.waiting ? FIRST_PIECE_S : PIECE_S));
    const { about, bytes } = await call("sound", { ...source, start_s: start, end_s, enhanced: playing.enhanced });
    if (!bytes.byteLength || player.playing !== playing) break;
    await useRate(playing, about.rate);
    const buffer = toBuffer(about, new Float32Array(bytes), start === first, end_s === end);
    if (player.playing !== playing) break;
    schedule(playing, source, about.start_s, buffer, start === first && !playing.waiting ? GAP_S : 0);
    start = about.start_s + buffer.duration;
    if (playing.waiting) change(playing, { waiting: false });
    await until(playing, AHEAD_S);
  }
}

/** Pieces join without a click only in a context of their own rate. */
async function useRate(playing, sampleRate) {
  if (!outputs.has(sampleRate)) {
    const output = new GainNode(new AudioContext({ sampleRate }), { gain: 10 ** (player.gainDb / 20) });
    output.connect(output.context.destination);
    outputs.set(sampleRate, output);
  }
  if (playing.output === outputs.get(sampleRate)) return;
  await until(playing, 0);
  Object.assign(playing, { output: outputs.get(sampleRate), pieces: [], next: 0 });
  playing.output.context.resume();
}

function toBuffer({ rate, channels }, samples, fadesIn, fadesOut) {
  const length = samples.length / channels;
  const buffer = new AudioBuffer({ length, numberOfChannels: channels, sampleRate: rate });
  for (let channel = 0; channel < channels; channel++) {
    const own = samples.subarray(channel * length, (channel + 1) * length);
    for (let index = 0, count = Math.min(FADE_S * rate, length); index < count; index++) {
      if (fadesIn) own[index] *= index / count;
      if (fadesOut) own[length - 1 - index] *= index / count;
    }
    buffer.copyToChannel(own, channel);
  }
  return buffer;
}

function schedule(playing, source, start, buffer, gap) {
  const { context } = playing.output;
  const node = new AudioBufferSourceNode(context, { buffer });
  const at =
    Math.round(Math.max(playing.next + gap, context.currentTime + LEAD_S) * buffer.sampleRate) / buffer.sampleRate;
  node.connect(playing.output);
  node.start(at);
  const unheard = playing.pieces.filter((piece) => piece.at + piece.node.buffer.duration + GAP_S > context.currentTime);
  Object.assign(playing, { pieces: [...unheard, { node, at, start, source }], next: at + buffer.duration });
}

/** Wait until no more than some seconds are left to hear. */
async function until(playing, seconds) {
  while (player.playing === playing && playing.output && playing.next - playing.output.context.currentTime > seconds) {
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
}

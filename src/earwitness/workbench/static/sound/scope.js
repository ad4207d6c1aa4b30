// What is in view of one recording: the stretch of time, the cursor, the selection, and the pictures of it.
// The old picture is stretched at once, and the new one follows. Only one is ever asked for at a time.
import { call, refused } from "../lib/api.js";
import { clamp } from "../lib/ranges.js";
import { change } from "../lib/store.js";

const SHORTEST_VIEW_S = 0.01;
const REST_MS = 200;
const REFRESH_MS = 700; // while the file is still being read

export const display = { ceiling: 8000, rangeDb: 70, wide: false, enhanced: false };

export class Scope {
  constructor(exhibit) {
    Object.assign(this, { exhibit, track: 1, channel: null, zoomed: null, cursor: 0, selection: null, lane: null });
    Object.assign(this, {
      about: null,
      picture: null,
      overview: null,
      problem: null,
      columns: 0,
      asking: false,
      movedAt: 0,
    });
  }

  get source() {
    return { file: this.exhibit.file, format: this.exhibit.format, track: this.track, channel: this.channel };
  }

  get duration() {
    return this.about?.duration_s ?? 0;
  }

  get view() {
    return this.zoomed ?? [0, this.duration];
  }

  get length() {
    return this.view[1] - this.view[0];
  }

  /** Return where a time lies in the view, from 0 to 1. */
  share(time) {
    return (time - this.view[0]) / this.length;
  }

  shows(time) {
    return this.view[0] <= time && time <= this.view[1];
  }

  within(time) {
    return clamp(time, 0, this.duration);
  }

  show(start, length) {
    const kept = Math.max(length, SHORTEST_VIEW_S);
    const first = clamp(start, 0, this.duration - kept);
    change(this, { zoomed: kept < this.duration ? [first, first + kept] : null, movedAt: performance.now() });
    this.refresh();
  }

  zoom(factor, time = this.focalTime()) {
    const length = Math.max(this.length / factor, SHORTEST_VIEW_S);
    this.show(time - this.share(time) * length, length);
  }

  focalTime() {
    const time = this.selection ? (this.selection[0] + this.selection[1]) / 2 : this.cursor;
    return this.shows(time) ? time : this.view[0] + this.length / 2;
  }

  /** Fill the view with some times and a margin. */
  frame([start, end]) {
    this.show(start - (end - start) / 8, 1.25 * (end - start));
  }

  reveal(time) {
    if (!this.shows(time)) this.show(time - this.length / 10, this.length);
  }

  /** Select from an anchor to the cursor. With one time, only place the cursor. */
  select(anchor, cursor = anchor) {
    const times = [anchor, cursor].map((time) => Math.round(1000 * this.within(time)) / 1000);
    change(this, {
      cursor: times[1],
      selection: times[0] === times[1] ? null : [Math.min(...times), Math.max(...times)],
    });
  }

  /** The end of the selection at which the cursor is not. */
  get anchor() {
    return this.selection?.find((time) => time !== this.cursor) ?? this.cursor;
  }

  /** Ask for the picture that is most needed, until none is. */
  async refresh() {
    if (this.asking) return;
    this.asking = true;
    try {
      for (let wanted; (wanted = this.wanted());) await this.fetch(wanted);
    } catch (error) {
      change(this, { problem: refused(error) });
    }
    this.asking = false;
    clearTimeout(this.timer);
    if (this.about && this.columns && !this.problem && !this.isSettled())
      this.timer = setTimeout(() => this.refresh(), REST_MS);
  }

  isSettled() {
    return (
      this.about.finished &&
      [this.picture, this.overview].every((picture) => picture?.final && picture.complete) &&
      this.overview.key === JSON.stringify(this.request(null))
    );
  }

  request(view) {
    const [start_s, end_s] = view ?? [0, null];
    return { ...this.source, start_s, end_s, columns: this.columns, wide: display.wide };
  }

  /** A new view is asked for at once. A better preview, or the overview, waits until the view has come to rest. */
  wanted() {
    const [own, whole, now] = [this.request(this.zoomed), this.request(null), performance.now()];
    const isOf = (picture, request) => picture?.key === JSON.stringify(request);
    const serves = (picture, request) =>
      isOf(picture, request) && picture.complete && (picture.final || now - picture.time < REFRESH_MS);
    if (this.problem || !this.columns) return null;
    if (!isOf(this.picture, own)) return own;
    if (now - this.movedAt < REST_MS) return null;
    return !serves(this.picture, own) ? own : !serves(this.overview, whole) && whole;
  }

  async fetch(request) {
    const { about, bytes } = await call("picture", request);
    const peaks = new Float32Array(bytes, 0, 2 * about.columns);
    const levels = new Uint8Array(bytes, peaks.byteLength);
    const final = about.finished || (request.end_s !== null && about.end_s <= about.read_s);
    const picture = { ...about, peaks, levels, final, key: JSON.stringify(request), time: performance.now() };
    if (request.end_s === null) this.overview = picture;
    if (request.end_s !== null || !this.zoomed) this.picture = picture;
    change(this, { about });
    if (this.zoomed?.[1] > about.duration_s + 0.001) this.show(this.zoomed[0], this.length);
  }
}

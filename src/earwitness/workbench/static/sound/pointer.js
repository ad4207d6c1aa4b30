// The mouse, pen and finger on the timeline.
import { clamp } from "../lib/ranges.js";
import { change } from "../lib/store.js";
import { move } from "../speech/changes.js";
import { seek } from "./transport.js";

const [GRIP_PX, DRAG_PX] = [5, 4];
const SCROLL = 0.025; // of the view, at each move of a drag beyond its edge
const [ZOOM_PER_PX, LINE_PX] = [0.004, 24];

function shareAt(event, element = event.currentTarget) {
  const { left, width } = element.getBoundingClientRect();
  return (event.clientX - left) / width;
}

export const timeAt = (scope, event, element) => scope.view[0] + shareAt(event, element) * scope.length;

/** Find the range whose edge is under the pointer: on a lane, a turn wide enough to aim at, and elsewhere the selection. */
function gripped(scope, event, lane) {
  const [time, reach] = [timeAt(scope, event), (GRIP_PX / event.currentTarget.clientWidth) * scope.length];
  const ranges = lane ? lane.ranges.filter(([start, end]) => end - start > 2 * reach) : [scope.selection];
  return ranges.find((range) => range?.some((edge) => Math.abs(edge - time) <= reach));
}

const farEnd = ([start, end], time) => (time < (start + end) / 2 ? end : start);

function drag(event, moved, ended) {
  const element = event.currentTarget;
  const listening = new AbortController();
  let isDrag = false;
  element.setPointerCapture(event.pointerId);
  element.addEventListener(
    "pointermove",
    (now) => {
      isDrag ||= Math.abs(now.clientX - event.clientX) >= DRAG_PX;
      if (isDrag) moved(now, element);
    },
    listening,
  );
  element.addEventListener("pointerup", () => ended?.(isDrag), listening);
  element.addEventListener("lostpointercapture", () => listening.abort(), listening);
}

/** Return the handlers for a row of the timeline, which may be a lane's. */
export function timelinePointer(scope, lane = null) {
  return {
    onpointerdown(event) {
      if (event.button) return;
      const [time, range] = [timeAt(scope, event), gripped(scope, event, lane)];
      const anchor = range ? farEnd(range, time) : event.shiftKey ? scope.anchor : time;
      const turn = lane?.ranges.find(([start, end]) => start <= time && time <= end) ?? (lane && range);
      if (lane) change(scope, { lane: lane.id });
      drag(
        event,
        (now, element) => {
          scope.select(anchor, timeAt(scope, now, element));
          if (!scope.shows(scope.cursor))
            scope.show(scope.view[0] + Math.sign(scope.share(scope.cursor)) * SCROLL * scope.length, scope.length);
        },
        (isDrag) => {
          if (isDrag) return lane && range && scope.selection && move(lane, range, scope.selection);
          if (event.shiftKey) return scope.select(anchor, time);
          return turn ? scope.select(turn[1], turn[0]) : seek(scope, time);
        },
      );
    },
    onpointermove(event) {
      if (!event.buttons) event.currentTarget.style.cursor = gripped(scope, event, lane) ? "ew-resize" : "";
    },
    onwheel(event) {
      event.preventDefault();
      const unit = event.deltaMode ? LINE_PX : 1;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        scope.show(
          scope.view[0] + ((event.deltaX || event.deltaY) * unit * scope.length) / event.currentTarget.clientWidth,
          scope.length,
        );
      } else scope.zoom(Math.exp(clamp(-event.deltaY * unit * ZOOM_PER_PX, -0.7, 0.7)), timeAt(scope, event));
    },
  };
}

/** Return the handlers for the strip of the whole recording, on which the view is moved. */
export function overviewPointer(scope) {
  return {
    onpointerdown(event) {
      const time = shareAt(event) * scope.duration;
      const offset = scope.shows(time) ? time - scope.view[0] : scope.length / 2;
      const moved = (now, element) => scope.show(shareAt(now, element) * scope.duration - offset, scope.length);
      moved(event);
      drag(event, moved);
    },
  };
}

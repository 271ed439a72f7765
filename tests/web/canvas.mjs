// Reads what the trace's canvas shows.
import { eventually } from './rig.mjs';

/** Notes each text of the canvas's latest picture, and where it is. */
export function watchCanvas() {
  const { scale, fillText } = CanvasRenderingContext2D.prototype;
  Object.assign(CanvasRenderingContext2D.prototype, {
    scale(...args) {
      window.painted = [];
      scale.apply(this, args);
    },
    fillText(text, x, y, room) {
      window.painted.push({ text, x, y });
      fillText.call(this, text, x, y, room);
    },
  });
  // Through a copy, since the browser warns of a canvas that is read twice.
  window.pixelsAt = (x, y, count) => {
    const pen = new OffscreenCanvas(count, 1).getContext('2d');
    pen.drawImage(document.querySelector('canvas'), -x, -y);
    return pen.getImageData(0, 0, count, 1).data;
  };
}

/** The names of the lanes and the labels of the calls, from the top. The axis is above them. */
export const labels = (page) => page.evaluate(() => (window.painted ?? []).filter(({ y }) => y > 36)
  .sort((a, b) => a.y - b.y || a.x - b.x).map(({ text }) => text.replace(/ \(\d+\)$/, ':')));

/** A place on the screen inside the call with this label. */
export const placeOf = (page, label) => eventually(() => page.$eval('#lanes', (lanes, start) => {
  const { x, y } = window.painted.find(({ text }) => text.startsWith(start));
  const { left, top } = lanes.getBoundingClientRect();
  return [left + x + 8, top + y - 4];
}, label));

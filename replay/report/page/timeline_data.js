// The timeline's rows, unpacked from the flat lists of numbers that page_timeline.cpp writes.

export const rowHeight = 18;
export const headingHeight = 22;

/** Items in order of start. They may overlap, so `reach` holds the latest end so far, which can be searched. */
class Track {
  constructor(items) {
    this.items = items;
    let latest = 0;
    this.reach = Float64Array.from(items, (item) => (latest = Math.max(latest, item.to)));
  }

  firstReaching(time, from = 0) {
    let [low, high] = [from, this.items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.reach[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Those that meet the range, leaving out any that would only cover a pixel that is drawn already. */
  *visible(from, to, pixel) {
    for (let place = this.firstReaching(from); place < this.items.length && this.items[place].from <= to;) {
      const item = this.items[place];
      if (item.to >= from) yield item;
      place = item.to - item.from < pixel ? this.firstReaching(item.from + pixel, place + 1) : place + 1;
    }
  }

  /** The last to start of those at the time, else one within `slack` of it. */
  at(time, slack) {
    return [...this.visible(time, time, 0)].at(-1) ?? this.visible(time - slack, time + slack, 0).next().value;
  }
}

function unpack(numbers, size, make) {
  const items = [];
  for (let place = 0, start = 0; place < numbers.length; place += size) {
    start += numbers[place];
    items.push(make(start, ...numbers.slice(place + 1, place + size)));
  }
  return new Track(items);
}

/** Rows have a `top` and a `height`. A thread's heading is a row with no tracks. */
export function layOut({ threads, kinds, strings, bucketWidth }) {
  const rows = [];
  let top = 0;
  const add = (row, height) => {
    rows.push(Object.assign(row, { top, height }));
    top += height;
  };
  for (const thread of threads) {
    add({ label: thread.title, thread, isHeading: true }, headingHeight);
    for (const { label, spans, waits, buckets } of thread.rows) {
      const row = { label, thread };
      const span = (from, length, kind, name, site, holder = 0, holderSite = 0) => ({
        from, to: from + length, kind: kinds[kind], name: strings[name], site: strings[site],
        holder: strings[holder], holderSite: strings[holderSite], row,
      });
      row.spans = unpack(spans, 5, span);
      row.waits = unpack(waits, 7, span);
      row.buckets = unpack(buckets, 4, (place, count, covered, waited) => ({
        from: place * bucketWidth, to: (place + 1) * bucketWidth, kind: 'summary', count, covered, waited, row,
      }));
      add(row, rowHeight);
    }
  }
  const waits = rows.flatMap((row) => row.waits?.items ?? []).sort((a, b) => a.from - b.from);
  return { rows, height: top, waits };
}

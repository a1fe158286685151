// The timeline's rows, unpacked from the flat lists of numbers that page_timeline.cpp writes.

/** Items in order of start. They may overlap, so `reach` holds the latest end so far, which can be searched. */
class Track {
  constructor(items) {
    this.items = items;
    let latest = 0;
    this.reach = Float64Array.from(items, (item) => (latest = Math.max(latest, item.to)));
  }

  firstReaching(time) {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.reach[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  forEachBetween(from, to, visit) {
    const { items } = this;
    for (let place = this.firstReaching(from); place < items.length && items[place].from <= to; ++place) {
      if (items[place].to >= from) visit(items[place]);
    }
  }

  /** The item at `time` that started last, or else the longest item within `slack` of `time`. */
  at(time, slack) {
    let [exact, near] = [undefined, undefined];
    this.forEachBetween(time - slack, time + slack, (item) => {
      if (item.from <= time && item.to >= time) exact = item;
      if (!near || item.to - item.from > near.to - near.from) near = item;
    });
    return exact ?? near;
  }
}

function unpack(numbers, size, first, make) {
  const items = [];
  for (let place = 0, start = first; place < numbers.length; place += size) {
    start += numbers[place];
    items.push(make(start, ...numbers.slice(place + 1, place + size)));
  }
  return new Track(items);
}

export function itemsOf(row) {
  return row.waits.items.concat(row.spans.items);
}

export function longestOf(items) {
  return items.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a), items[0]);
}

/** A thread's heading is a row with no tracks. */
export function unpackThreads({ threads, kinds, strings, bucketWidth }, offset) {
  return threads.map(({ id, title, rows }) => {
    const thread = { id, title };
    thread.heading = { label: title, thread, isHeading: true };
    thread.rows = rows.map(({ label, spans, waits, buckets }) => {
      const row = { label, thread };
      const span = (from, length, kind, name, site, holder = 0, holderSite = 0, share = 0, freeShare = 0, handOffs = 0, isOpen = 0) => ({
        from, to: from + length, kind: kinds[kind], name: strings[name], site: strings[site],
        holder: strings[holder], holderSite: strings[holderSite], share, freeShare, handOffs, isOpen, row,
      });
      row.spans = unpack(spans, 5, offset, span);
      row.waits = unpack(waits, 11, offset, span);
      row.buckets = unpack(buckets, 4, 0, (place, count, covered, waited) => ({
        from: offset + place * bucketWidth, to: offset + (place + 1) * bucketWidth, kind: 'summary', count, covered, waited, row,
      }));
      row.names = [...new Set([label, ...itemsOf(row).map((item) => item.name)])];
      return row;
    });
    return thread;
  });
}

// A rater's answers are {item: {rating, sitting, step}}. The steps of a sitting tell a later answer from an earlier.
const RATINGS = ["valid", "not valid", "cannot tell"];
const COLUMNS = ["study", "rater", "item", "rating", "stamp"];

const tidy = (name) => name.trim().replace(/\s+/g, " ");
const identity = (name) => tidy(name).normalize("NFKC").toLowerCase();

// Each name has its own order, the same on every device.
function orderFor(name) {
  const hash = (text) => {
    let state = 0x811c9dc5;
    for (const letter of text) {
      state = Math.imul(state ^ letter.codePointAt(0), 0x9e3779b1);
      state ^= state >>> 15;
    }
    return state;
  };
  const ranked = Object.keys(PICTURES).map((item) => [hash(identity(name) + item), item]);
  return ranked.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

// The incoming answers win, except over later ones of their own sitting.
function merge(answers, incoming) {
  const merged = { ...answers };
  for (const [item, answer] of Object.entries(incoming)) {
    if (!(merged[item]?.sitting === answer.sitting && merged[item].step > answer.step)) merged[item] = answer;
  }
  return merged;
}

function nextStamp(answers) {
  const letters = Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => "bcdfghkmnpqrstxz"[byte % 16]);
  const last = Object.values(answers).reduce((a, b) => (b.step > a.step ? b : a), { sitting: letters.join(""), step: 0 });
  return { sitting: last.sitting, step: last.step + 1 };
}

function answersToCsv(name, answers) {
  const rater = `"${(FORMULA.test(name) ? "'" + name : name).replaceAll('"', '""')}"`;
  const rows = orderFor(name)
    .filter((item) => answers[item])
    .map((item) => [STUDY, rater, item, answers[item].rating, `${answers[item].sitting}-${answers[item].step}`]);
  return "\ufeff" + [COLUMNS, ...rows].map((row) => row.join(",") + "\r\n").join("");
}

function csvToRows(text) {
  const mark = text.match(/[,;\t]/)?.[0] ?? ",";
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(new RegExp(`(?:"((?:[^"]|"")*)"|([^${mark}\r\n]*))(${mark}|\r\n?|\n|$)`, "g"))) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (end !== mark) rows.push([]);
  }
  const [header = [], ...rest] = rows.filter((row) => row.some(Boolean));
  return rest.map((row) => Object.fromEntries(header.map((title, column) => [title.toLowerCase(), row[column]])));
}

function csvToAnswers(text) {
  const rows = csvToRows(text).filter((row) => row.rating);
  if (!rows.length) throw new Error("it holds no ratings from this page");
  if (new Set(rows.map((row) => row.rater)).size > 1) throw new Error("it holds the ratings of several people");
  const answers = {};
  for (const row of rows) {
    const [item, rating, stamp] = [row.item, row.rating, row.stamp].map((cell) => cell?.toLowerCase() ?? "");
    const [, sitting, step] = stamp.match(/^([a-z]+)-(\d+)$/) ?? [];
    if (!Object.hasOwn(PICTURES, item)) throw new Error("it is from another study");
    if (!RATINGS.includes(rating) || !sitting || !row.rater) throw new Error("it was changed after this page saved it");
    answers[item] = { rating, sitting, step: Number(step) };
  }
  const name = rows[0].rater;
  return { name: name.startsWith("'") && FORMULA.test(name.slice(1)) ? name.slice(1) : name, answers };
}

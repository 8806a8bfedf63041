const $ = (id) => document.getElementById(id);
const choices = [...document.querySelectorAll("[data-rating]")];
const KEYS = { 1: 0, v: 0, 2: 1, n: 1, 3: 2, c: 2 };
const COUNT = Object.keys(PICTURES).length;

const unstored = new Map(); // what the browser refused to keep
let rater = "", order = [], place = 0, unsaved = false;

function recall(key, otherwise) {
  try {
    return unstored.get(key) ?? JSON.parse(localStorage.getItem(`rating/${STUDY}/${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

function remember(key, value) {
  try {
    localStorage.setItem(`rating/${STUDY}/${key}`, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
  }
}

// Read afresh each time, so that two tabs do not undo each other.
const answersOf = (name) => recall(`answers/${identity(name)}`, {});
const addAnswers = (name, added) => remember(`answers/${identity(name)}`, merge(answersOf(name), added));

function nextUnrated(from) {
  const answers = answersOf(rater);
  const open = [...order.keys()].filter((each) => !answers[order[each]]);
  return open.find((each) => each >= from) ?? open[0] ?? COUNT;
}

function welcome() {
  $("welcome").hidden = false;
  $("rating").hidden = true;
  $("name").value = recall("last", "");
  $("name").focus({ preventScroll: true });
  $("name").select();
  offer();
}

function offer() {
  const rated = Object.keys(answersOf($("name").value)).length;
  $("begin").textContent = rated ? `Carry on (${rated} of ${COUNT} rated)` : "Start";
}

function begin(name) {
  [rater, order] = [tidy(name), orderFor(name)];
  remember("last", rater);
  $("rater").textContent = rater;
  $("problem").textContent = "";
  $("welcome").hidden = true;
  $("rating").hidden = false;
  show(nextUnrated(0));
}

function show(wanted) {
  place = wanted;
  const answers = answersOf(rater), item = order[place], ended = place === COUNT;
  if (!ended) for (const view of $("views").children) view.src = PICTURES[item];
  $("views").hidden = ended;
  $("end").hidden = !ended;
  $("place").textContent = ended ? "Done" : `${place + 1} of ${COUNT}`;
  $("progress").value = Object.keys(answers).length;
  $("status").textContent = ended ? "" : "Could this be a real human body?";
  $("forgetful").hidden = !unstored.size;
  $("back").disabled = place === 0;
  $("forward").disabled = !answers[item];
  for (const button of choices) {
    button.disabled = ended;
    button.setAttribute("aria-pressed", button.dataset.rating === answers[item]?.rating);
  }
  if (ended) $("finish").focus();
}

function advance() {
  show(place + 1 < COUNT ? place + 1 : nextUnrated(0));
}

function answer(rating) {
  addAnswers(rater, { [order[place]]: { rating, ...nextStamp(answersOf(rater)) } });
  unsaved = true;
  advance();
}

function save() {
  const answers = answersOf(rater), link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([answersToCsv(rater, answers)], { type: "text/csv" }));
  link.download = `ratings-${rater.replace(/[^\p{L}\p{M}\p{N}]+/gu, "_").slice(0, 40)}-${STUDY}.csv`;
  link.click();
  unsaved = false;
  $("status").textContent = `${Object.keys(answers).length} of ${COUNT} ratings are in ${link.download}`;
}

async function load(file) {
  try {
    const { name, answers } = csvToAnswers(await readText(file));
    addAnswers(name, answers);
    begin(name);
  } catch (error) {
    $("problem").textContent = `${file.name} cannot be loaded: ${error.message}.`;
  }
  $("file").value = "";
}

// Unlike file.text(), a FileReader heeds a byte-order mark.
function readText(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
}

$("name").oninput = offer;
$("start").onsubmit = (event) => {
  event.preventDefault();
  if (tidy($("name").value)) begin($("name").value);
  else $("problem").textContent = "Please give a name or a code.";
};
$("load").onclick = () => $("file").click();
$("file").onchange = () => $("file").files.length && load($("file").files[0]);
$("pause").onclick = welcome;
$("save").onclick = $("finish").onclick = save;
$("back").onclick = () => show(place - 1);
$("forward").onclick = advance;
for (const button of choices) button.onclick = () => answer(button.dataset.rating);

addEventListener("keydown", (event) => {
  if ($("rating").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const others = { arrowleft: $("back"), backspace: $("back"), arrowright: $("forward"), s: $("save"), escape: $("pause") };
  // The number row counts by position, since some layouts need Shift for digits.
  const button = choices[KEYS[key] ?? KEYS[event.code.replace("Digit", "")]] ?? others[key];
  const held = event.repeat && !key.startsWith("arrow") && key !== "tab"; // must not rate bodies unseen
  if (button || held) event.preventDefault();
  if (!held) button?.click();
});
addEventListener("beforeunload", (event) => unsaved && unstored.size && event.preventDefault());
welcome();

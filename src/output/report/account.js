// The page that shows summary.json and the settings.

const isObject = (value) => value !== null && typeof value === "object";
const isEmpty = (value) => value === null || (isObject(value) && Object.keys(value).length === 0);
const caption = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

function accountPage() {
  const { input, ...others } = data.summary;
  const fields = Object.entries(others).filter(([, value]) => !isEmpty(value));
  const simple = fields.filter(([, value]) => !isObject(value));
  return [
    html("div", { class: "title" }, html("h1", {}, "Input and settings"), aside(`senseflow ${data.version}`)),
    input && inputCards(input),
    html("div", { class: "cards" },
      card("Settings", shown(data.settings, (key) => key)),
      simple.length > 0 && card("Run", shown(Object.fromEntries(simple))),
      fields.filter(([, value]) => isObject(value)).map(([key, value]) => card(caption(key), shown(value)))),
  ];
}

/** What became of the records: in all, by cause, and by file. */
function inputCards(input) {
  const fates = ["kept", "skipped", "rejected"];
  const notKept = (byFate) => Object.entries(byFate ?? {}).filter(([fate]) => fate !== "kept").reverse()
    .flatMap(([fate, causes]) => Object.entries(causes).map(([cause, value]) => [caption(fate), cause, value]));
  const causes = notKept(input.causes).map(([fate, cause, count]) =>
    [fate, count, caption(input.explanations?.[cause] ?? cause)]);
  const files = Object.entries(input.files ?? {}).filter(([, byFate]) => isObject(byFate)).map(([file, byFate]) => [
    theirs(file),
    ...fates.map((fate) => sum(Object.values(byFate[fate] ?? {}).map(({ count }) => count))),
    notKept(byFate).map(([, cause, { count, first_line, detail }]) => html("div", {}, `${caption(cause)}: ${number(count)}`,
      first_line && `, first at line ${number(first_line)}`, detail && [" (", theirs(detail), ")"])),
  ]).sort((a, b) => b[3] - a[3]);
  return [
    html("div", { class: "tiles" }, tile(input.read, "records read"), fates.map((fate) => tile(input[fate], fate))),
    causes.length > 0 && card("Skipped, rejected and doubtful", table(["Fate", "Count", "Cause"], causes)),
    files.length > 0 && card("Files", table(["File", "Kept", "Skipped", "Rejected", "Causes"], files),
      aside((input.files["…"] || input.all_files_listed === false) && "Only the first files are listed.")),
  ];
}

/** Any value of the summary. */
function shown(value, name = caption) {
  if (!isObject(value)) return theirs(typeof value === "number" ? number(value) : String(value));
  if (Array.isArray(value)) return value.map((item) => html("div", {}, shown(item)));
  return html("dl", {}, Object.entries(value).filter(([, field]) => !isEmpty(field)).map(([key, field]) =>
    [html("dt", {}, theirs(name(key))), html("dd", {}, shown(field))]));
}

// The page that shows summary.json and the settings, whatever their shape.

const isObject = (value) => value !== null && typeof value === "object";
const isEmpty = (value) => value === null || (isObject(value) && Object.keys(value).length === 0);
/** Our own keys are made readable; a file's name stays as it is. */
const caption = (key) => (/^[a-z_ ]+$/.test(key) ? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ") : key);

function accountPage() {
  const fields = Object.entries(data.summary).filter(([, value]) => !isEmpty(value));
  const plain = fields.filter(([, value]) => !isObject(value));
  return [
    html("div", { class: "title" }, html("h1", {}, "Input and settings"), aside(`senseflow ${data.version}`)),
    fields.filter(([, value]) => isObject(value)).map(([key, value]) => card(caption(key), shown(value))),
    plain.length > 0 && card("Run", shown(Object.fromEntries(plain))),
    card("Settings", shown(data.settings, (key) => `--${key}`)),
  ];
}

function shown(value, name = caption) {
  if (isEmpty(value)) return "";
  if (!isObject(value)) return theirs(typeof value === "number" ? number(value) : String(value));
  if (!Array.isArray(value)) {
    return html("dl", {}, Object.entries(value).filter(([, field]) => !isEmpty(field)).map(([key, field]) =>
      [html("dt", {}, theirs(name(key))), html("dd", {}, shown(field))]));
  }
  const records = value.filter(isObject);
  const keys = [...new Set(records.flatMap((record) => Object.keys(record).filter((key) => !isEmpty(record[key]))))];
  const row = (record) => keys.map((key) => (typeof record[key] === "number" ? record[key] : shown(record[key] ?? null)));
  return [records.length > 0 && table(keys.map(caption), records.map(row)),
    value.filter((item) => !isObject(item)).map((item) => html("div", {}, shown(item)))];
}

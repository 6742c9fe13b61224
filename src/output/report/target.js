// The page of one target.

/** Below this many distinct posts, a result is called thin. */
const THIN = 50;
const FIRST_SENSES = 12;
const FIRST_TOPICS = 5;
const FIRST_POSTS = 4;

function targetPage(target) {
  const { full, senses } = target;
  const facts = [plural(target.posts, "post"),
    target.distinct < target.posts && `${number(target.distinct)} without copies`,
    plural(meanings(target).length, "sense"),
    target.topics.length > senses.length && plural(target.topics.length, "topic"),
    target.unlabelled > 0 && `${number(target.unlabelled)} with no sense`,
    target.undated > 0 && `${number(target.undated)} with no time`];
  const cards = (some) => html("div", { class: "cards" }, some.map((sense) => senseCard(target, sense)));
  const smaller = senses.slice(FIRST_SENSES);
  return [
    html("a", { class: "back", href: "#" }, "← All targets"),
    html("div", { class: "title" }, html("h1", {}, theirs(target.target)), aside(facts.filter(Boolean).join(" · "))),
    remarks(target).map((remark) => note(remark)),
    senses.length > 0 && [shareBar(target), html("p", { class: "legend" }, legend(target, COLOURS))],
    editor.top?.(target),
    full && html("div", { class: "cards figures" }, graphCard(target), timelineCard(target)),
    full && groupsCard(target),
    cards(senses.slice(0, FIRST_SENSES)),
    smaller.length > 0 && folded(plural(smaller.length, "smaller sense"), cards(smaller)),
    senses.length > 0 && aside("Shares are of the posts that have a sense. A 95% interval allows for chance in which " +
      "posts were collected, but not for wrong labels."),
    full && html("div", { class: "cards" }, doubtfulCard(target), unlabelledCard(target)),
    editor.bottom ? editor.bottom(target) : senses.length > 0 && nextSteps(target),
  ];
}

function legend(target, most) {
  const more = target.senses.length - most;
  return [target.senses.slice(0, most).map((sense) =>
    html("span", {}, named(sense), " ", html("span", { class: "aside" }, percent(sense.share)))),
  more > 0 && html("span", { class: "aside" }, `and ${number(more)} more`)];
}

/** Why a result is poor, and what to try. */
function remarks(target) {
  const { distinct, senses } = target;
  const thin = distinct > 0 && distinct < THIN;
  return [
    target.note,
    !target.note && thin && `With only ${plural(distinct, "distinct post")}, these senses may be chance. Add more input, ` +
      "or name more forms of the word as one target, such as apple|apples.",
    senses.length > 0 && target.unlabelled > target.posts / 3 &&
      `${percent(target.unlabelled / target.posts)} of its posts give no evidence or fit none of its senses. ` +
      "More input, a larger --max-nodes or --filter stopwords gives more words to go by.",
    target.posts > 0 && !target.full && "To keep this page small, only the most ambiguous and the most changed " +
      "targets are shown in full. senses.json has this one's typical posts; run it with --target to see it all.",
  ].filter(Boolean);
}

/** A sense's posts, and its share's interval. Copies are not independent, so the interval counts them once. */
function sizeOf(target, sense) {
  const total = sum(Object.values(target.distinct_by_sense));
  const distinct = target.distinct_by_sense[sense.id] ?? 0;
  const posts = plural(sense.posts, "post");
  if (total === 0 || target.senses.length === 1) return posts;
  if (total === target.posts - target.unlabelled) return `${posts} · 95% interval ${interval(distinct, total)}`;
  return `${posts} · without copies ${percent(distinct / total)}, 95% interval ${interval(distinct, total)}`;
}

function senseCard(target, sense) {
  const word = ([text, weight]) => html("li", { title: `Weight ${weight.toFixed(2)}`,
    class: `${weight >= 0.5 ? "heavy" : ""} ${sense.medoids.includes(text) ? "medoid" : ""}` }, theirs(text));
  const posts = target.full?.posts.filter((post) => post.sense === sense.id) ?? [];
  return html("section", { class: `card sense ${sense.colour}${sense.mixed ? " mixed" : ""}` },
    html("h2", {}, badge(sense), theirs(sense.name), html("span", { class: "share" }, percent(sense.share))),
    aside(sizeOf(target, sense), sense.merged && ` · merged with sense ${sense.merged.join(", ")}`),
    sense.mixed && aside("Not one meaning: these are rare and unrelated uses that fit no other sense."),
    editor.senseTools?.(target, sense),
    html("ul", { class: "words", "aria-label": "Its words" }, sense.words.map(word)),
    sense.clusters.length > 1 && topicList(target, sense),
    posts.length > 0 && [html("h3", {}, "Posts, typical and then random"), postList(target, posts, FIRST_POSTS)]);
}

function topicList(target, sense) {
  const item = (topic) => {
    const inName = new Set(topic.name.split(/,? /));
    const words = topic.words.filter((word) => !inName.has(word));
    return html("li", { title: `Topic ${topic.id}: ${plural(topic.posts, "post")}` },
      html("span", { class: "aside" }, percent(topic.share)),
      html("span", {}, theirs(topic.name), " ", html("span", { class: "aside" }, theirs(words.join(", ")))),
      editor.topicTools?.(target, sense, topic));
  };
  const list = (topics) => html("ul", { class: "topics" }, topics.map(item));
  const first = sense.clusters.length > FIRST_TOPICS + 1 ? FIRST_TOPICS : Infinity;
  const smaller = sense.clusters.slice(first);
  return [html("h3", {}, plural(sense.clusters.length, "topic")), list(sense.clusters.slice(0, first)),
    smaller.length > 0 && folded(plural(smaller.length, "smaller topic"), list(smaller))];
}

/** Shares by the values of --group-column. */
function groupsCard(target) {
  const { groups, other_groups: others } = target.full;
  if (groups.length === 0 || target.senses.length === 0) return null;
  const item = ([group, counts]) => {
    const distinct = (sense) => counts.find((count) => count.sense === sense.id)?.distinct ?? 0;
    const total = sum(target.senses.map(distinct));
    const senses = target.senses.map((sense) => ({ ...sense, share: distinct(sense) / total }));
    const largest = sorted(senses.filter(distinct), distinct).slice(0, 3);
    return html("li", {},
      html("span", {}, html("b", {}, group ? theirs(group) : "No value"), aside(plural(total, "post"))),
      html("span", { class: "stack" }, shareBar({ senses }), html("span", { class: "legend" }, largest.map((sense) =>
        html("span", {}, named(sense), ` ${percent(sense.share)} `, html("span", { class: "aside" }, interval(distinct(sense), total)))))));
  };
  return card(["Shares by ", theirs(data.group_column)], html("ul", { class: "groups" }, groups.map(item)),
    aside("Copies count once, and the ranges are 95% intervals. ", others > 0 && `groups.csv has ${plural(others, "smaller group")} too.`));
}

function doubtfulCard(target) {
  const { doubtful } = target.full;
  if (target.senses.length < 2 || doubtful.length === 0) return null;
  return card("Least certain posts", postList(target, doubtful, FIRST_POSTS, true));
}

function unlabelledCard(target) {
  const posts = target.full.posts.filter((post) => post.sense === 0);
  if (posts.length === 0) return null;
  return card("Posts with no sense", aside(`Drawn at random from the ${number(target.unlabelled)} that give no evidence or fit no sense.`),
    postList(target, posts, FIRST_POSTS));
}

function nextSteps(target) {
  const forShell = (text) => (/^[\w.=]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const lines = target.senses.slice(0, FIRST_SENSES).sort((a, b) => a.id - b.id).flatMap((sense) => {
    const name = target.named.includes(sense.id) ? sense.name : "";
    const words = sense.words.slice(0, 4).map(([word]) => word).join(", ");
    return [sense.id, ...(sense.merged ?? [])].map((id) => `${id} = ${JSON.stringify(name)}  # ${words}`);
  });
  const code = (text) => html("pre", { tabindex: 0 }, text);
  return html("section", { class: "card" }, folded("Name, merge or extract these senses",
    html("p", {}, "senseflow review opens this page live, to name, merge and correct senses. Or put this in names.toml " +
      "beside this page, fill in the names, and run again. Senses with the same name are merged."),
    code([`[${JSON.stringify(target.target)}]`, ...lines].join("\n")),
    html("p", {}, "To keep only the posts of one sense, where DIR is this page's folder:"),
    code(`senseflow label INPUT --model DIR --keep=${forShell(`${target.target}=${target.senses[0].id}`)} --out kept.csv`)));
}

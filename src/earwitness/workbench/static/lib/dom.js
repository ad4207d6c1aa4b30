// Describes the page as a tree, and brings the document into line with it, so that focus and typing survive.
// Text only ever becomes a text node or an attribute's value; the content security policy forbids parsing it.

const SVG = "http://www.w3.org/2000/svg";
const described = new WeakMap();

/** Describe an element, as in `h("p.quiet", { title }, "text")`. `after` is called with it once all is in place. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const given = children[0]?.constructor === Object && !children[0].tag ? children.shift() : {};
  const props = { ...given, class: [...classes, given.class].filter(Boolean).join(" ") || null };
  return { tag: tag || "div", props, children: children.flat(Infinity) };
}

export function render(parent, ...children) {
  const later = [];
  update(parent, children.flat(Infinity), later);
  for (const call of later) call();
}

function update(parent, children, later) {
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    const node = child?.tag ? element(parent, old, child, later) : text(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function text(old, value) {
  const data = value || value === 0 ? String(value) : "";
  if (old?.nodeType !== Node.TEXT_NODE) return new Text(data);
  if (old.data !== data) old.data = data;
  return old;
}

function element(parent, old, { tag, props, children }, later) {
  const kept = old?.localName === tag && described.get(old).key === props.key;
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  const node = kept ? old : drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  const before = described.get(node) ?? {};
  described.set(node, props);
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name]) set(node, name, props[name], before[name]);
  }
  update(node, children, later);
  if ("value" in props && node.value !== props.value) setValue(node, props.value, before.value);
  if ("checked" in props) node.checked = props.checked;
  if (props.after) later.push(() => props.after(node));
  return node;
}

/** What is being typed is left alone, and a field that was just tabbed into stays selected. */
function setValue(node, value, before) {
  const isInUse = node === document.activeElement && node.localName !== "select";
  if (isInUse && node.value !== before) return;
  const isSelected = isInUse && node.selectionEnd > node.selectionStart;
  node.value = value;
  if (isSelected) node.select();
}

function set(node, name, value, before) {
  if (["key", "after", "value", "checked"].includes(name)) return;
  if (name.startsWith("on")) node[name] = value;
  else if (name === "style") {
    for (const key of Object.keys({ ...before, ...value })) node.style.setProperty(key, value?.[key] ?? "");
  } else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
  else node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
}

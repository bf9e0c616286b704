const data = JSON.parse(byId("data").textContent);
const packs = new Map(data.packs);
const impls = [...packs.keys()];
const scenarios = new Map(data.scenarios);
const unpacked = new Map();

function unzip(zipped) {
  const bytes = Uint8Array.from(atob(zipped), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function unpack(zipped) {
  const [{ cells, texts, views, fixes, recipes, is_bundled: isBundled }, ...sources] = await Promise.all(zipped.map(unzip));
  function request([source, number]) {
    const { requests, pieces, parts } = sources[source];
    const piece = (place) => pieces[place].map((part) => parts[part]).join(data.seams[1]);
    return requests[number].map(piece).join(data.seams[0]);
  }
  const shown = Object.entries(views).map(([name, view]) => [name, Array.isArray(view) ? request(view) : view]);
  return { cells: new Map(Object.entries(cells)), views: new Map(shown), fixes, recipes, isBundled, texts, request };
}

// Each impl's cells and files are unpacked when they are first shown.
function packOf(impl) {
  if (packs.has(impl) && !unpacked.has(impl)) unpacked.set(impl, unpack(packs.get(impl)));
  return unpacked.get(impl);
}

const data = JSON.parse(byId("data").textContent);
const packs = new Map(data.packs);
const impls = [...packs.keys()];
const scenarios = new Map(data.scenarios);
const unpacked = new Map();

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { cells, views, fixes, recipes, is_bundled: isBundled, pieces, parts } = await new Response(stream).json();
  const piece = (number) => pieces[number].map((part) => parts[part]).join(data.seams[1]);
  const text = (numbers) => numbers.map(piece).join(data.seams[0]);
  return { cells: new Map(Object.entries(cells)), views: new Map(Object.entries(views)), fixes, recipes, isBundled, text };
}

// Each impl's cells and files are unpacked when they are first shown.
function packOf(impl) {
  if (packs.has(impl) && !unpacked.has(impl)) unpacked.set(impl, unpack(packs.get(impl)));
  return unpacked.get(impl);
}

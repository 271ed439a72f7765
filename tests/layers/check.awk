# Prints each breach of the layers, and exits with 1 if there is one.
#
#   find lib/{include,src} server/{include,src,cli} -name '*.h' -o -name '*.cc' | awk -v part=lib -f check.awk layers.txt -

function breach(text) {
  print text
  failed = 1
}

# The longest path in the table that is `file` or holds it.
function layer_of(file) {
  while (!(file in layers) && sub(/\/[^\/]*$/, "", file)) continue
  return file in layers ? file : ""
}

function layer_named(name,    layer) {
  for (layer in layers) if (("/" layer) ~ ("/" name "$")) return layer
  breach(FILENAME ":" FNR ": " name " is in no row above")
}

function read_row(    sides, paths, needs, p, n, need, layer) {
  split($0, sides, ":")
  split(sides[1], paths, " ")
  split(sides[2], needs, " ")
  for (n in needs) {
    need = layer_named(needs[n])
    for (p in paths) for (layer in layers) if ((need, layer) in allowed) allowed[paths[p], layer]
  }
  for (p in paths) {
    layers[paths[p]]
    allowed[paths[p], paths[p]]
  }
}

# The project's file that an include names, or nothing.
function resolve(name,    roots, count, i) {
  count = split(part "/src lib/src lib/include server/include server/src server/cli", roots, " ")
  for (i = 1; i <= count; ++i) if ((roots[i] "/" name) in files) return roots[i] "/" name
}

function check_file(file,    layer, line, number, words, target) {
  layer = layer_of(file)
  if (layer == "") return breach(file ": its folder is not in the table")
  while ((getline line <file) > 0) {
    ++number
    if (line !~ /^[ \t]*#[ \t]*include/) continue
    split(line, words, /["<>]/)
    target = resolve(words[2])
    if (target == "") {
      if (line ~ /include[ \t]*"/ || words[2] ~ /\.\./) breach(file ":" number ": " words[2] " is not spelled from src/")
    } else if (!((layer, layer_of(target)) in allowed)) {
      breach(file ":" number ": " layer " may not include " target)
    }
  }
  close(file)
  ++checked
}

NR == FNR {
  if (NF > 0 && $1 !~ /^#/) read_row()
  next
}

{ files[$0] }

END {
  for (file in files) if (index(file, part "/") == 1) check_file(file)
  if (!checked) breach(part " has no files")
  exit failed
}

# Prints the table. The first file has `key value` samples, sorted by key and value; the second is rows.txt.
function median(key) { return (samples[key, int((count[key] + 1) / 2)] + samples[key, int(count[key] / 2) + 1]) / 2 }
function figure(value, unit) { return sprintf(value >= 100 ? "%.0f%s" : "%.3g%s", value, unit == "" || unit ~ /^%/ ? unit : " " unit) }

# A ratio of paired runs comes with its lowest and highest.
function spread(key) { return sprintf("%.3fx (%.3f to %.3f)", median(key), samples[key, 1], samples[key, count[key]]) }

# The median; but for times in ns, the second fastest sample at end 1 and the second slowest at end 2.
function value_at(key, unit, end) { return unit != "ns" ? median(key) : samples[key, end == 1 ? 2 : count[key] - 1] }
function both_ends(first, second) { return first == second ? first : first " to " second }
function figures(key, unit) {
  if (unit == "x") return spread(key)
  return unit == "ns" ? figure(value_at(key, unit, 1)) " to " figure(value_at(key, unit, 2), unit) : figure(median(key), unit)
}

function print_row(what, unit, key, peer, peer_key, target,    words, faster, end, ours, theirs, ratio, missed, against, verdict) {
  split(target, words, " ")
  faster = words[1] == "faster"
  for (end = 1; end <= 2; end++) {
    ours = value_at(key, unit, end)
    theirs = peer == "" ? 1 : value_at(peer_key, unit, end)
    ratio[end] = faster ? theirs / ours : ours == 0 ? 0 : ours / theirs
    missed[end] = faster ? ratio[end] < words[2] + 0 : ratio[end] > words[2] + 0
  }
  against = peer == "" ? " | " : peer " " figures(peer_key, unit) " | " \
    both_ends(sprintf("%.3gx", ratio[1]), sprintf("%.3gx", ratio[2])) (faster ? " faster" : "")
  if (target != "") {
    verdict = faster ? words[2] "x faster" : "at most " words[2] (peer != "" || unit == "x" ? "x" : unit ~ /^%/ ? "%" : " " unit)
    if (missed[1] || missed[2]) verdict = verdict ": MISSED" (!missed[1] ? " when slow" : !missed[2] ? " when fast" : "")
  }
  printf "| %s | %s | %s | %s |\n", what, figures(key, unit), against, verdict
}

function print_growth(kind, sizes,    size, reader, i, j, key, line) {
  split("snapshot json metrics", reader, " ")
  for (i = 1; i <= split(sizes, size, " "); i++) {
    line = "| " size[i] " " kind
    for (j = 1; j <= 3; j++) {
      key = kind "_" size[i] "_" reader[j]
      line = line " | " figure(median(key "_us"), "us") ", " figure(median(key "_bytes"), "B")
    }
    print line " |"
  }
}

FILENAME == ARGV[1] { samples[$1, ++count[$1]] = $2; next }
/^## / { heading = $0 }
/^(#|$)/ { next }
{
  split($0, cell, / *\| */)
  if (!(cell[3] in count)) next
  if (heading != "") print "\n" heading "\n\n| measure | Observatory | beside | ratio | target |\n|---|---|---|---|---|"
  heading = ""
  print_row(cell[1], cell[2], cell[3], cell[4], cell[5], cell[6])
}
END {
  if (!("series_1000_json_us" in count)) exit
  print "\n| for each of | snapshot | /stats.json | /metrics |\n|---|---|---|---|"
  print_growth("series", "1000 10000 100000")
  print_growth("paths", "1000 10000")
  print_growth("threads", "10 100 1000")
}

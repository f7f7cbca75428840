#!/usr/bin/env bash
# Fits tonight's captures, judges them against the history, stores them and draws the trends.
#
#   nightly.sh BUILD CAPTURES
#
# Exits as `framecost compare` does: 0 pass, 1 regressed, 2 bad input, 3 unsure, 4 internal
# error. The first run of a test has nothing to be compared with, says so, and exits 0.
# Settings come from the environment:
set -euo pipefail
store=${STORE:-perf-history}        # the folder of models; keep it from night to night
out=${OUT:-reports/nightly}         # tonight's reports
config=${CONFIG:-configs/nightly.yaml}
test=${TEST:-default}               # run the script once for each test and platform

if [ $# -ne 2 ]; then
    echo "usage: nightly.sh BUILD CAPTURES" >&2
    exit 2
fi
build=$1
labels=(--label "build=$build" --label "test=$test" --label "date=$(date -u +%Y-%m-%dT%H:%M:%SZ)")
series=$test
if [ -n "${PLATFORM:-}" ]; then     # only where the captures do not say
    labels+=(--label "platform=$PLATFORM")
    series=$test-$PLATFORM
fi

# Last night's verdict must not be published if tonight's captures cannot be read.
mkdir -p "$out"
rm -f "$out"/compare.{json,md,html} "$out/junit.xml"

# fit exits 3 for a flythrough, which has no costs to tell. Its model is still compared.
framecost fit "$2" -c "$config" "${labels[@]}" --json >"$out/model.json" || { code=$?; [ $code -eq 3 ] || exit $code; }

folder=$store/${series//[^[:alnum:]._-]/_}
mkdir -p "$folder"
earlier=("$folder"/*.json)
verdict=0
framecost compare --history "$store" "$out/model.json" -c "$config" -o "$out" || verdict=$?
case $verdict in
    0 | 1 | 3) ;;
    *) exit "$verdict" ;;           # no verdict, so nothing is stored
esac

# A red night is stored too: it shows in the trends, can be accepted, and joins no baseline.
cp "$out/model.json" "$folder/.incoming"
mv "$folder/.incoming" "$folder/${build//[^[:alnum:]._-]/_}.json"
framecost history "$store" -c "$config" -o "$out"

found() { grep -q "\"code\": *\"$1\"" "$out/compare.json"; }
if [ ! -e "${earlier[0]}" ] && found no-baseline && ! found unlike; then
    echo "Nothing was judged: $store had no run of this test. Keep that folder for tomorrow." >&2
    exit 0
fi
exit "$verdict"

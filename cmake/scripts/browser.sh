#!/usr/bin/env bash
# Lints the report's script and style, drives the page in Chromium and Firefox, and reads the exports back with other tools.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"

need_packages chromium firefox-esr fonts-dejavu-core protobuf-compiler
command -v npm >/dev/null || need_packages nodejs npm
build release ringside-whole

# In a copy, so that node_modules stays out of the source tree.
work=$root/build/page
mkdir -p "$work"
cd "$work"
cmp -s "$root/properties/page/package-lock.json" package-lock.json || rm -rf node_modules
rm -rf page ./*.js
cp -r "$root"/properties/page/* .
cp -r "$root/replay/report/page/web" page
[[ -d node_modules ]] || npm ci --no-audit --no-fund --ignore-scripts
npx eslint --max-warnings 0 .
export RINGSIDE_ROOT=$root
RINGSIDE_BROWSER=$(command -v chromium) node --test --test-reporter=spec ./*.test.js
RINGSIDE_BROWSER=$(command -v firefox-esr) node --test --test-reporter=spec page.test.js navigation.test.js

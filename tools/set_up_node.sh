#!/usr/bin/env bash
# Usage: set_up_node.sh SHARED_FOLDER
# Gives the shells that Ray's launcher opens on this machine bodysmith's Python and its settings.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)

if [ ! -d "$1" ] || [ ! -w "$1" ]; then
  echo "error: $1: $(hostname) cannot write to the shared folder; mount it, or correct cluster.yaml" >&2
  exit 1
fi

{
  printf 'export PATH=%q:$PATH\n' "$checkout/.venv/bin"
  printf 'export BODYSMITH_FOLDER=%q\n' "$1"
  # `ray start` posts a usage report even when they are off, unless it has nowhere to post it.
  echo 'export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL='
} >"$checkout/environment"

line=$(printf '[ ! -f %q ] || . %q' "$checkout/environment" "$checkout/environment")
grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc

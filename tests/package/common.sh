# shellcheck shell=bash
# What the tests of packaging share. It needs nothing else of the source tree.

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# expect WHAT ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] || fail "$1: expected '$3', not '$2'"
  printf 'ok: %s\n' "$1"
}

# expect_in WHAT TEXT PART
expect_in() {
  [[ $2 == *"$3"* ]] || fail "$1: there is no '$3' in: $2"
  printf 'ok: %s\n' "$1"
}

# start_server LOG COMMAND...
# Sets `server` to its process id, and `url` once it listens.
start_server() {
  : >"$1"
  "${@:2}" >>"$1" 2>&1 &
  server=$!
  local deadline=$((SECONDS + 1800)) # it may have to build itself first
  until [[ $(<"$1") =~ listening\ on\ http://[^\ ]*:([0-9]+) ]]; do
    { kill -0 "$server" && ((SECONDS < deadline)); } || fail "it did not start: $(<"$1")"
    sleep 0.1
  done
  url=http://127.0.0.1:${BASH_REMATCH[1]}
}

stop_server() {
  local status=0
  kill "$server"
  wait "$server" || status=$?
  expect "SIGTERM ends it cleanly" "$status" 0
}

# ask PATH [CURL_OPTION...]
ask() {
  curl -sS --max-time 60 --noproxy '*' "$url$1" "${@:2}"
}

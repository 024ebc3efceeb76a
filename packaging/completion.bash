# shellcheck shell=bash
# Completes runledger's commands, options and values from its own --help.

_runledger_paths() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

_runledger_words() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_runledger() {
  local program=${1/#\~\//$HOME/} word=$2 option=$3 help
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    help=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z0-9-]*\) .*/\1/p')
    _runledger_words "$help --help --version" "$word"
    return
  fi
  help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0

  # Bash makes three words of --name=value.
  [[ $word != = ]] || word=
  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
  local takes_value=$'\n'"  $option ([^ a-z]+) +([^"$'\n'"]*)"
  local choices='^(([a-z]+, )*[a-z]+) or ([a-z]+)( \(.*\))?$'
  if [[ $option =~ ^--[a-z0-9-]+$ && $help =~ $takes_value ]]; then
    case ${BASH_REMATCH[1]} in
      *FILE) _runledger_paths -f "$word" ;;
      *DIR) _runledger_paths -d "$word" ;;
      *)
        [[ ! ${BASH_REMATCH[2]} =~ $choices ]] ||
          _runledger_words "${BASH_REMATCH[1]//,/} ${BASH_REMATCH[3]}" "$word"
        ;;
    esac
  elif [[ $word != -* && ${help%%$'\n'*} =~ FILE|PATH ]]; then
    _runledger_paths -f "$word"
  else
    _runledger_words "$(sed -n 's/^  \(--[a-z0-9-]*\) .*/\1/p' <<<"$help") --help" "$word"
  fi
}

complete -F _runledger runledger

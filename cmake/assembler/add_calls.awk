# Puts a call of the explorer before each instruction that touches memory and that the compiler has not instrumented.
# The functions that it calls are in replay/explore/hooks/assembly_hooks.cpp and test_frameworks.cpp.

function add_call() { print "\tcall ringside_instruction" }

function touches_memory(statement) {
  if (statement ~ /^(lea|nop|prefetch|clflush|clwb|call|jmp|j[a-z]+[ \t])/) return 0
  return statement ~ /[([]|%fs:|^(mfence|sfence|syscall|(movs|stos|lods|cmps|scas)[bwlq]?[ \t]*$)/
}

# The call must come after a statement's labels, and before its prefixes, which may be statements of their own.
function print_inline_statement(statement) {
  sub(/^[ \t]+/, "", statement)
  while (match(statement, /^[A-Za-z0-9_.$]+:[ \t]*/)) {
    print substr(statement, 1, RLENGTH)
    statement = substr(statement, RLENGTH + 1)
  }
  if (statement == "") return
  if (match(statement, /^(lock|rep[a-z]*|xacquire|xrelease)([ \t]+|$)/)) {
    prefixes = prefixes substr(statement, 1, RLENGTH) ";"
    return print_inline_statement(substr(statement, RLENGTH + 1))
  }
  if (statement ~ /^[A-Za-z][A-Za-z0-9]*([ \t]+[^= \t]|[ \t]*$)/ && touches_memory(tolower(statement))) add_call()
  print "\t" prefixes statement
  prefixes = ""
}

# check_prelude.h fails the build without this symbol, which shows that this script has run.
BEGIN { print "\t.set .Lringside_calls_were_added, 1" }

# A fast path for directives, which most lines are.
!is_inline && /^\t\./ {
  print
  if ($1 == ".cfi_endproc") is_in_function = 0
  if ($1 != ".cfi_startproc") next
  is_in_function = 1
  if (takes_a_check) print "\tleaq 9417f(%rip), %r9\n\tjmp ringside_framework_check\n9417:"
  takes_a_check = 0
  next
}

/^[ \t]*#APP/ { is_inline = is_in_function }
/^[ \t]*#NO_APP/ { is_inline = 0 }

is_inline && !/"|^[ \t]*#/ {
  sub(/#.*/, "")
  gsub(/\/\*[^*]*\*\//, "")
  count = split($0, statements, ";")
  for (place = 1; place <= count; ++place) print_inline_statement(statements[place])
  next
}

/^\t(v?movnt|v?lddqu|v?p?maskmov|v?p?gather|v?p?scatter|[ms]fence)/ { add_call() }
/^_ZN(7doctest6detail1(3Result|4Message)Builder3logEv|5Catch10RunContext[0-9]+handle(Expr|Message|NonExpr|Unexpected)[A-Za-z0-9_]*):/ {
  takes_a_check = 1
}
{ print }

# The shell of someone who reads the page $1. TestShellOfTheDocs appends the page's commands.
set -eEo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
trap 'kill $(jobs -p) 2> /dev/null || true; wait' EXIT

# Drift is an answer, and no failure. A server takes a free port, and runs until the page ends.
knet() {
  case $1 in
    mmd | watch) command knet "$@" || [[ $? -eq 3 ]] ;;
    serve)
      : > serve.log
      "$(type -P knet)" "$@" --listen 127.0.0.1:0 2>> serve.log &
      until address=$(grep -o -m 1 '127.0.0.1:[1-9][0-9]*' serve.log); do
        kill -0 $! || { cat serve.log >&2; return 1; }
        sleep 0.02
      done
      ;;
    *) command knet "$@" ;;
  esac
}

# A request must get an answer, which may be the refusal that the page shows.
curl() {
  [[ $1 == localhost:8080/* ]]
  command curl --silent --noproxy '*' "$address/${1#*/}" "${@:2}" | grep -E '"prediction"|"error":"record '
}

# A pipe into head must not fail because head has left before the writer.
head() {
  command head "$@"
  cat > /dev/null
}

# rows COUNT HEADER EXPRESSION prints a table whose row i is an expression of awk in i and in u and v, from 0 to 1.
rows() { awk "BEGIN { if (\"$2\") print \"$2\"; for (i = 0; i < $1; i++) { u = i * 37 % 101 / 101; v = i * 53 % 97 / 97; print $3 } }"; }

# The files that a page takes the reader to have.
case $1 in
  README)
    rows 120 id,spend,visits,churned 'i "," u "," v "," (u + v > 1 ? "yes" : "no")' > sales.csv
    rows 60 id,spend,visits 'i "," v "," u' > new.csv
    ;;
  large-data)
    mkdir parts
    rows 100 a,b,label 'u "," v "," (u > v)' > parts/0.csv
    rows 100 a,b,label 'v "," u "," (v > u)' > parts/1.csv
    ;;
  python)
    rows 60 area,rent 'u "," u + v / 9' > new.csv
    knet fit new.csv -o rent.knet
    ;;
  svm) rows 60 '' '(u > v) " 1:" u " 2:" v' | tee train > test ;;
esac > /dev/null

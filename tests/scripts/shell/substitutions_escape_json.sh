text=$'tab\t"quoted" back\\slash\nnext'
text="${text//\\/\\\\}"
text="${text//\"/\\\"}"
text="${text//$'\n'/\\n}"
text=${text//$'\t'/\\t}
echo "\"$text\""
echo '${left//\\/\\\\} as written'
((BASH_VERSINFO[0] >= 4)) && echo "recent enough"

timeout 0.2 bash -c 'while true; do :; done'
echo "stopped $?"
echo text | timeout 5s cat

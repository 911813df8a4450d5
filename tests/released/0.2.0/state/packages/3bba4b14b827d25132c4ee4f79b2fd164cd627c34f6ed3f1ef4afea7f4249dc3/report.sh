sh -c 'test -d /proc/self && echo "native in $REGION"'

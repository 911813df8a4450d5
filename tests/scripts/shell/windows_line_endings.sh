printf '\xef\xbb\xbfname=one\r\nif true; then\r\n  echo "$name"\r\nfi\r\n' >windows.sh
bash windows.sh
source ./windows.sh
wc -c <windows.sh

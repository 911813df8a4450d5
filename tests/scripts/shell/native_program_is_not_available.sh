ffmpeg -i in.mp4 2>&1
echo "status $?"
command -v ffmpeg || which git || type docker 2>/dev/null || command -v sudo || echo "none of them"
command -v python3 >/dev/null && which jq >/dev/null && type curl >/dev/null && echo "all of these"
ln -s a b 2>/dev/null || echo "no links"

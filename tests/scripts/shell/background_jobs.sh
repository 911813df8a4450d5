while true; do sleep 0.05; done &
spinner=$!
(echo worked >result) &
wait $!
kill "$spinner"
cat result

url=$1 elsewhere=$2
run() { curl -s "$@"; echo "exit $?"; }

run "$url/echo"
run "${url#http://}/echo"
run -X DELETE -H 'X-Note: one' -H 'x-note: two' "$url/echo"
run -d a=1 -d 'b=two words' "$url/echo"
run -d '' "$url/echo"
run -X PUT -H 'Content-Type:' --data-raw @é "$url/echo"
run --json '{"a": 1}' "$url/echo"
printf 'one\r\ntwo\n' >lines
run -d @lines "$url/echo"
run --data-binary @- "$url/echo" <lines
for user in a:b ab:c ab:cd; do run -u $user "$url/echo"; done
run "http://me:p%40ss@${url#http://}/echo"

run -i "$url/status/201" | tr -d '\r' | sort
run -I "$url/status/200" | sort
run "$url/status/404"
run -fS "$url/status/404" 2>&1
echo old >kept; run -fo kept "$url/status/500"; cat kept
run -o empty "$url/status/204"; wc -c empty
run -o none/file "$url/echo"

run "$url/status/302?to=/echo"
for code in 301 303 307; do run -L -d x -u a:b "$url/status/$code?to=../echo"; done
run -L -u a:b -H 'X-Note: kept' "$url/status/302?to=$elsewhere/echo"
run -L -H 'Authorization: secret' "$url/status/302?to=${elsewhere#http:}/echo"
run -L "$url/loop"

run -fsSLO "$url/big"; cksum big
run --data-binary @big "$url/echo"
run -m 0.5 -o /dev/null "$url/hang"
curl -s "$url/cut" || echo failed
curl -sN -o /dev/null -w '%{http_code} 100%%\t%{content_type}\n' "$1/status/404"
curl -sfL -w '%{response_code} %{url_effective}\n' "$1/status/302?to=/status/500" || echo "status $?"
curl -s --compressed "$1/big" | cksum
curl -s -H 'accept-encoding: gzip, br' --compressed "$1/big" | cksum

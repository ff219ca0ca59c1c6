setup() { prose 500000 >in; }
work() { vim -Nu NONE -i NONE -n -es -c 'set encoding=utf-8' -c 'call search("teapot teapot teapot", "b")' -c print -c quit in; }

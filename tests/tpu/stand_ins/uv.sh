#!/bin/sh
# Makes an environment in which pip and zero do what the test has written in $CLOUD.

mkdir -p .venv/bin
echo '#!/bin/sh
. "$CLOUD/pip"' > .venv/bin/python

cat > .venv/bin/zero <<'END'
#!/bin/sh
start=1
while [ -e "$CLOUD/starts/$WORKER-$start" ]; do start=$((start + 1)); done
printf '%s\0' "$@" > "$CLOUD/starts/$WORKER-$start"
env > "$CLOUD/environment"

train_for_ever() {
  trap 'echo "saved by worker $WORKER"; rm "$HOME/training-$$"; exit 143' TERM
  echo "start $start of worker $WORKER"
  sleep 600 &
  : > "$HOME/training-$$"
  wait
}
. "$CLOUD/zero"
END

cp .venv/bin/python .venv/bin/pip
chmod +x .venv/bin/*

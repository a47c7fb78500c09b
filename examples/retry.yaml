# A failed attempt is followed by another, after a pause that doubles each time.
name: retry
retries: 3
command: |
  if [ "$DROVER_ATTEMPT" = 1 ]; then
    echo "Attempt 1 fails"
    exit 1
  fi
  echo "Attempt $DROVER_ATTEMPT succeeds"

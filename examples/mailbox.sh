#!/bin/sh
# Stands in for sendmail: it keeps the latest message in mail.txt, beside itself.
cd "$(dirname "$0")" && cat > mail.new && mv mail.new mail.txt

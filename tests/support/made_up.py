"""Made-up secrets, under the kinds of name that they have in users' environments."""

SECRETS = {
    "GITHUB_TOKEN": "CANARY-1-token",
    "AWS_ACCESS_KEY_ID": "CANARY2ACCESSKEYID00",
    "DATABASE_URL": "postgres://me:CANARY%213pass@db.invalid/main",
    "SLACK_WEBHOOK_URL": "https://hooks.invalid/services/CANARY-4",
    "GH_PAT": "CANARY-5-pat",
    "db_pass": "CANARY 6 words",
    "SENTRY_DSN": "https://CANARY7@errors.invalid/1",
    "DEPLOY_PRIVATE_PEM": "-----BEGIN KEY-----\nCANARY8abcdefgh12345678\n-----END KEY-----",
    "ACME": "acme_CANARY9f3B2c1D0e9a8b7c6d",
}

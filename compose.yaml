# LocalStack, for `npm run test:localstack`. See docs/testing.md.
services:
  localstack:
    # The last Apache-2.0 release. Later images need LOCALSTACK_AUTH_TOKEN.
    image: localstack/localstack:4.14.0
    ports:
      - 127.0.0.1:4566:4566
    volumes:
      # LocalStack starts a container for each Lambda function.
      - /var/run/docker.sock:/var/run/docker.sock

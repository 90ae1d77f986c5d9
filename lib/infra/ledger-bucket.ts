import { Aspects, Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { CfnFunction } from 'aws-cdk-lib/aws-lambda';
import { BlockPublicAccess, Bucket, BucketEncryption, ObjectLockRetention } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';

/** The locked copy of the ledger: an object can be added, and neither replaced nor removed. */
export function createLedgerBucket(scope: Construct, ephemeral: boolean): Bucket {
  const bucket = new Bucket(scope, 'Ledger', {
    versioned: true,
    enforceSSL: true,
    encryption: BucketEncryption.S3_MANAGED,
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    ...(ephemeral
      ? { removalPolicy: RemovalPolicy.DESTROY, autoDeleteObjects: true }
      : // Compliance mode would leave the account's owner no way at all to remove a record made in error.
        { objectLockDefaultRetention: ObjectLockRetention.governance(Duration.days(365)) }),
  });
  const principals = [new AnyPrincipal()];
  const denyActions = (sid: string, actions: string[], arn: string, conditions?: Record<string, unknown>) =>
    bucket.addToResourcePolicy(
      new PolicyStatement({ sid, effect: Effect.DENY, principals, actions, resources: [arn], conditions }),
    );

  // Object Lock guards versions, but lets a newer version or a delete marker hide them.
  const objectsArn = bucket.arnForObjects('*');
  denyActions('NoOverwrite', ['s3:PutObject'], objectsArn, { Null: { 's3:if-none-match': 'true' } });
  if (ephemeral) {
    // Deletes the functions first: a record written after the bucket is emptied would fail its deletion.
    Aspects.of(scope).add({
      visit(node) {
        if (node instanceof CfnFunction) node.node.addDependency(bucket);
      },
    });
  } else {
    denyActions('NoDelete', ['s3:DeleteObject', 's3:DeleteObjectVersion', 's3:BypassGovernanceRetention'], objectsArn);
    // A lifecycle rule deletes without regard to this policy.
    denyActions('NoExpiry', ['s3:PutLifecycleConfiguration'], bucket.bucketArn);
    // The bucket outlives the stack, and is append-only only while it has this policy.
    bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
  }
  Validations.of(bucket).acknowledge({
    id: 'AwsSolutions-S1',
    reason:
      'The bucket is itself the audit log: it is append-only and hash-chained. CloudTrail can record its readers.',
  });
  return bucket;
}

/** The HTTP status code of each `ApiError.kind`. */
export const HTTP_STATUS = {
  invalid: 400,
  forbidden: 403,
  unknown: 404,
  method: 405,
  refused: 409,
  tooLarge: 413,
  tooFast: 429,
  failed: 503,
} as const;

export class ApiError extends Error {
  override readonly name = 'Rejection';
  readonly kind: keyof typeof HTTP_STATUS;

  constructor(kind: keyof typeof HTTP_STATUS, message: string) {
    super(message);
    this.kind = kind;
  }
}

export interface Sized {
  size: number;
}

export enum Colour {
  Red,
  Green = 5,
}

export class Square implements Sized {
  constructor(
    public size: number,
    private readonly colour: Colour = Colour.Green,
  ) {}

  describe(): string {
    return `${Colour[this.colour]} ${this.size}`;
  }
}

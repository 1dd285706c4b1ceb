// Backtracking that rewires long-lived objects: counts Langford pairings as exact covers, by Knuth's dancing links.
using System;

class Cell
{
    public Cell Left, Right, Up, Down;
    public Column Column;

    public Cell() => Left = Right = Up = Down = this;

    public void JoinRow(Cell first)
    {
        (Left, Right) = (first.Left, first);
        Left.Right = first.Left = this;
    }

    public void JoinColumn(Column column)
    {
        (Up, Down, Column) = (column.Up, column, column);
        Up.Down = column.Up = this;
        column.Size++;
    }
}

sealed class Column : Cell
{
    public int Size;

    public void Cover()
    {
        (Left.Right, Right.Left) = (Right, Left);
        for (Cell row = Down; row != this; row = row.Down)
        {
            for (Cell cell = row.Right; cell != row; cell = cell.Right)
            {
                (cell.Up.Down, cell.Down.Up) = (cell.Down, cell.Up);
                cell.Column.Size--;
            }
        }
    }

    public void Uncover()
    {
        for (Cell row = Up; row != this; row = row.Up)
        {
            for (Cell cell = row.Left; cell != row; cell = cell.Left)
            {
                cell.Up.Down = cell.Down.Up = cell;
                cell.Column.Size++;
            }
        }
        Left.Right = Right.Left = this;
    }
}

static class Program
{
    const int Pairs = 12, Rounds = 3;

    // A column for each number and each place, and a row for each way to put a number's two copies that far apart.
    static Cell BuildMatrix()
    {
        var root = new Cell();
        var columns = new Column[3 * Pairs];
        for (int index = 0; index < columns.Length; index++)
            (columns[index] = new Column()).JoinRow(root);
        for (int number = 1; number <= Pairs; number++)
        {
            for (int place = Pairs; place + number + 1 < columns.Length; place++)
            {
                Cell first = null;
                foreach (int column in new[] { number - 1, place, place + number + 1 })
                {
                    var cell = new Cell();
                    cell.JoinRow(first ??= cell);
                    cell.JoinColumn(columns[column]);
                }
            }
        }
        return root;
    }

    static long CountCovers(Cell root)
    {
        if (root.Right == root)
            return 1;
        var smallest = (Column)root.Right;
        for (Cell cell = smallest.Right; cell != root; cell = cell.Right)
        {
            if (((Column)cell).Size < smallest.Size)
                smallest = (Column)cell;
        }
        long count = 0;
        smallest.Cover();
        for (Cell row = smallest.Down; row != smallest; row = row.Down)
        {
            for (Cell cell = row.Right; cell != row; cell = cell.Right)
                cell.Column.Cover();
            count += CountCovers(root);
            for (Cell cell = row.Left; cell != row; cell = cell.Left)
                cell.Column.Uncover();
        }
        smallest.Uncover();
        return count;
    }

    static void Main()
    {
        for (int round = 0; round < Rounds; round++)
            Console.WriteLine(CountCovers(BuildMatrix()));
    }
}

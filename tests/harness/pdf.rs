//! A small PDF, written out by hand.

/// Two pages of 200 by 100 points: the first all red, and the second all blue.
pub fn coloured_pdf() -> String {
    let page = |content| format!("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Contents {content} 0 R >>");
    let filled = |colour| format!("<< /Length 25 >>\nstream\n{colour} rg 0 0 200 100 re f\nendstream");
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R 4 0 R] /Count 2 >>".to_owned(),
        page(5),
        page(6),
        filled("1 0 0"),
        filled("0 0 1"),
    ];
    let (mut pdf, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 7\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{pdf}{table}trailer\n<< /Size 7 /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", pdf.len())
}
